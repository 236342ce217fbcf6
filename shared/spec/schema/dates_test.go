package schema_test

import "testing"

func TestTheSchemaAndTheReaderAgreeOnDates(t *testing.T) {
	validate := specValidator(t)
	for section, valid := range map[string]bool{
		"schedules: {a: {every: 1h, action: sync, except: ['2027-12-24', 2027-12-27..2027-12-31]}}": true,
		"schedules: {a: {every: 1h, action: sync, except: '${days}'}}, variables: {days: []}":       true,
		"schedules: {a: {every: 1h, action: sync, except: [24.12.2027]}}":                           false,
		"schedules: {a: {every: 1h, action: sync, except: '2027-12-24'}}":                           false,
		"policy: {freeze: [{dates: ['2027-12-24'], timeZone: Europe/Berlin}]}":                      true,
		"policy: {freeze: [{dates: [christmas]}]}":                                                  false,
		"policy: {freeze: [{timeZone: Europe/Berlin}]}":                                             false,
	} {
		text := "{resources: {}, " + section + "}"
		if schemaErr, readErr := validate(text), read(text); (schemaErr == nil) != valid || (readErr == nil) != valid {
			t.Errorf("%s: the schema says %v, and the reader %v", section, schemaErr, readErr)
		}
	}
}
