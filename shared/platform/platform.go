// Package platform names the services that specdrop itself runs on. The aws
// and local packages provide them, and platformtest holds both to one contract.
package platform

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrNotFound is a definite "no such thing". A denial or an outage is never this error.
	ErrNotFound = errors.New("not found")
	// ErrTooLarge means that an object exists but is longer than the caller allowed.
	ErrTooLarge = errors.New("too large")
	// ErrDamaged means that what is stored is no longer what was written, so reading it again would not help.
	ErrDamaged = errors.New("damaged")
)

// Platform is one installation's services.
type Platform struct {
	Bucket   Bucket
	Blobs    Blobs
	Store    Store
	Queue    Queue
	Notifier Notifier
	Secrets  Secrets
	LookUps  LookUps
	// Scheduler is nil where the queue's own timers are enough.
	Scheduler Scheduler
}

// Bucket holds what users drop and the status files written back to them.
type Bucket interface {
	// Get reads a key's current version. With ErrTooLarge, the object still has its VersionID.
	Get(ctx context.Context, key string, maxBytes int64) (Object, error)
	// Put replaces a key's content in one step, so that no reader sees half of it.
	Put(ctx context.Context, key string, body []byte) (versionID string, err error)
	// Delete succeeds when the key is already gone.
	Delete(ctx context.Context, key string) error
	// List returns every object whose key starts with prefix, in key order.
	List(ctx context.Context, prefix string) ([]Entry, error)
	// ListAfter is List's first entries past a key. It gives fewer than limit only at the end.
	ListAfter(ctx context.Context, prefix, after string, limit int) ([]Entry, error)
}

type Object struct {
	Body      []byte
	VersionID string
	// Tag is the one that a listing gives for this content.
	Tag      string
	Modified time.Time
}

type Entry struct {
	Key string
	// Tag is opaque, and changes whenever the content does.
	Tag      string
	Modified time.Time
}

// Queue carries wake-ups to the worker: at least once, and in no promised order.
type Queue interface {
	// Send never delivers early, except that it cuts a delay to MaxDelay.
	Send(ctx context.Context, body string, delay time.Duration) error
	// Receive returns up to limit due messages without waiting for more. They come back after hideFor unless acknowledged.
	Receive(ctx context.Context, limit int, hideFor time.Duration) ([]Message, error)
	Acknowledge(ctx context.Context, m Message) error
}

// MaxDelay is the longest that SQS holds a message back.
const MaxDelay = 15 * time.Minute

type Message struct {
	ID      string
	Body    string
	Receipt string
}

// Notifier publishes to the results topic.
type Notifier interface {
	// Publish shortens and cleans a subject that the topic would refuse, and drops empty attributes.
	Publish(ctx context.Context, n Notice) error
}

type Notice struct {
	Subject    string
	Body       string
	Attributes map[string]string
}

// Secrets reads credentials that the operator stored.
type Secrets interface {
	Get(ctx context.Context, id string) (Secret, error)
}

type Secret struct {
	Value     string
	VersionID string
}

// LookUps reads what specs ask for. It never gives out specdrop's own credentials.
// A platform's own reads parameters and secrets, and provider/lookup adds the data sources to it.
type LookUps interface {
	// Read fails with an error that IsFinal when asking again would not help.
	Read(ctx context.Context, l LookUp) (Found, error)
}

var (
	// ErrDenied means that specs may not read that.
	ErrDenied = errors.New("not allowed")
	// ErrAmbiguous means that a look-up wants one object, and matches several.
	ErrAmbiguous = errors.New("ambiguous")
	// ErrInvalid means that the service refuses a look-up's arguments.
	ErrInvalid = errors.New("not valid")
)

// IsFinal reports whether a look-up's error is its answer, and so a fault of the spec. After any other, nothing is known.
func IsFinal(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDenied) || errors.Is(err, ErrAmbiguous) || errors.Is(err, ErrInvalid)
}

// LookUpSource is one of these constants, or the token of a data source, such as "aws:ec2:getAmi".
type LookUpSource string

const (
	Parameter     LookUpSource = "parameter"
	ManagedSecret LookUpSource = "secret"
)

type LookUp struct {
	Source LookUpSource `json:"source"`
	// Name is a parameter's or a secret's. A data source has Arguments instead.
	Name      string    `json:"name,omitempty"`
	Arguments Arguments `json:"arguments,omitempty"`
	// Region is empty for specdrop's own.
	Region string `json:"region,omitempty"`
	// Version pins a parameter's number or a secret's version id, and Stage a secret's label.
	Version string `json:"version,omitempty"`
	Stage   string `json:"stage,omitempty"`
}

// Arguments are a JSON object with sorted keys. They are held as text so that a LookUp can be a map's key.
type Arguments string

func (a Arguments) MarshalJSON() ([]byte, error) { return []byte(a), nil }

func (a *Arguments) UnmarshalJSON(object []byte) error {
	*a = Arguments(object)
	return nil
}

type Found struct {
	// Value is a JSON object of results, for a data source.
	Value   string
	Version string
	// Secret is set for every secret, and for a SecureString parameter.
	Secret bool
}

// Scheduler wakes a spec at a time that may be far off. It keeps one such time for each spec.
type Scheduler interface {
	Set(ctx context.Context, spec string, at time.Time) error
	// Remove succeeds when there is none.
	Remove(ctx context.Context, spec string) error
}
