package spec

import "github.com/specdrop/specdrop/shared/timetable"

// dates reads a list of dates and ranges, which may be absent or empty.
func (r *reader) dates(v *value, name *trail) timetable.Dates {
	switch {
	case v == nil || v.kind == unknownKind:
		return nil
	case v.kind != listKind:
		r.reject(v, "%s must be a list of dates, such as [2027-12-24, 2027-12-27..2027-12-31], not %s", name, kindWords[v.kind])
		return nil
	case !r.fewEnough(v, name):
		return nil
	}
	var dates timetable.Dates
	for i, item := range v.items {
		dates = append(dates, r.checked(item.secretIf(v.secret), name.item(i), timetable.CheckDates))
	}
	return dates.Normal()
}
