package resource

import "context"

// Fleet is a Kind whose object runs instances, and is of use only while enough of them are healthy.
type Fleet interface {
	// Health counts the object's instances. It fails, rather than answer zero, if a reply is empty or unreadable.
	Health(ctx context.Context, ref Ref) (Health, error)
}

// Health is how much of a fleet serves, in the units of its desired size.
type Health struct {
	Healthy, Desired int
	// Cause is the service's own word for why the fleet is short, such as its newest failed
	// scaling activity. It is empty if the fleet is not short, or the service gives none.
	Cause string
	// Ended is set when the service has given up on a short fleet, so that waiting would not help.
	Ended bool
}

// Short reports whether the fleet has fewer healthy instances than it should.
func (h Health) Short() bool { return h.Healthy < h.Desired }

// Carrier is a Kind to whose objects others can attach things that its properties do not
// show, such as a scheduled action. A replacement would otherwise lose them without a word.
type Carrier interface {
	// Attachments lists them, whoever made them. The engine leaves out those that the spec owns.
	Attachments(ctx context.Context, ref Ref) ([]Attachment, error)
	// Carry gives a successor the attachments of the object that it replaces. It is safe to repeat.
	Carry(ctx context.Context, from, to Ref, attachments []Attachment) error
}

// Attachment is something that belongs to an object, and would go with it.
type Attachment struct {
	// Type and Name are those that a spec would declare it by. Type is empty if none can.
	Type, Name string
	// Description names it in a plan, as in `the scheduled action "night"`.
	Description string
	// Lost is set if Carry cannot give it to a successor.
	Lost bool
	// Obstacle, if set, says why losing it rules a replacement out, and what to do instead.
	Obstacle string
}

// Enroller is a Kind that installs something on each fleet that it names, as a deployment group
// does its launch hook. A fleet that is made again under its old name lacks that.
type Enroller interface {
	// Enroll installs it wherever it is missing. It is safe to repeat, and writes nothing if none lacks it.
	Enroll(ctx context.Context, ref Ref) error
}
