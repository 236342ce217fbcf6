package core

import "strings"

// Firing is the text that makes an alarm fire, unless its state has been set.
const Firing = "firing"

const alarmStates Table[bool] = "alarm"

// SetAlarm keeps no history, so services must catch up before it.
func (tx *Tx) SetAlarm(name string, firing bool) { alarmStates.Put(tx, firing, name) }

func (tx *Tx) AlarmFires(name string) bool {
	firing, set := alarmStates.Get(tx, name)
	return firing || (!set && strings.Contains(name, Firing))
}

// AlarmLacksData reports whether an alarm has "silent" in its name, and has not had its state set.
func (tx *Tx) AlarmLacksData(name string) bool {
	return strings.Contains(name, "silent") && !alarmStates.Has(tx, name)
}
