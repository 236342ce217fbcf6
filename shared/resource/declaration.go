package resource

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Declaration is everything that specdrop knows about a type without calling its cloud.
type Declaration struct {
	// Type is the short token, such as "aws:codedeploy:Application".
	Type string
	Help string
	// IDHelp describes the id, which is also what `import` takes.
	IDHelp     string
	Properties []Property
	// Outputs are read from the API's document like properties. Every type also has "id".
	Outputs []Property
	Rules   []Rule
	// SpecRules check the resource against the others of its spec.
	SpecRules []SpecRule
	// Gather, if set, completes properties from the spec's files before they are
	// checked. read takes a path such as "files/vm.jinja", and wraps fs.ErrNotExist.
	// fileOf gives the file that the text at a path of names was read from as it stands, or "".
	Gather func(properties Values, read func(path string) (string, error), fileOf func(names ...string) string) (Values, error)

	// NameProperty holds the cloud name. If a spec omits it, one is derived. It is empty for a nameless type.
	NameProperty string
	// LongestName bounds a derived name, where the cloud takes fewer than 63 characters.
	LongestName int
	// SharedNames is set where the cloud lets two objects have one name.
	SharedNames bool
	// ParentProperty names the object that contains this one. It is Placing, and its RefersTo is the parent's type.
	ParentProperty string
	Sizes          Sizes
	// RollsOnCreate is set for a Roller that is nothing until it has rolled, such as a deployment.
	RollsOnCreate bool
	// Virtual is set when the cloud has no object for the type: nothing to collide with, recover or destroy.
	Virtual bool
	// ReadsEach is set if Observe makes a call for each object, even for a brief Query.
	ReadsEach bool
	// Harmless is set if naming an object gives no hold on it, so that any scope may.
	Harmless bool
	// Reaches, if set, gives the mentions that no property's declaration can, such as a name inside an ARN.
	Reaches func(properties Values) []Mention
	// IsAlarm is set if rollout.alarms can name an object of this type.
	IsAlarm bool
	// LendsProfile is set if what names an object gets its instance profile.
	LendsProfile bool
	// OutlivesParent is set for a part that its parent needs while being deleted, such as a termination hook.
	OutlivesParent bool
	// Clashes, if set, reports that two objects cannot exist in one place at once, whatever their names.
	// Properties may hold Unknown. The old one then has to go before the new one is made.
	Clashes func(a, b Values) bool
	// ListedIn names the parent's list in which a part can be declared instead, as an item with the same NameProperty.
	// A part that moves between the two forms is one object, and is not deleted.
	ListedIn string
	// RollTimeout, if set, replaces the engine's default, for a service whose rolls may rightly take days.
	RollTimeout time.Duration
	// Runs, if set, names what an object runs, in a few words. It gets no secrets: they are left out of the values.
	Runs func(properties Values, neighbour Neighbour) string
	// Spent, if set, reports that an object with these properties has done its work, so that the cloud may have removed it.
	Spent func(properties Values) bool
}

// Sizes names the three Size properties that bound one another. All are empty for a type without a size.
type Sizes struct{ Min, Max, Desired string }

func (d *Declaration) Property(name string) *Property { return Field(d.Properties, name) }

// HasCostly reports whether any of the sets of values has a Costly property.
func (d *Declaration) HasCostly(sets ...Values) bool {
	return slices.ContainsFunc(d.costly(), func(name string) bool {
		return slices.ContainsFunc(sets, func(values Values) bool { return values.Has(name) })
	})
}

// CallsForEach reports whether Observe's calls grow with the number of objects that it is asked for.
func (d *Declaration) CallsForEach(brief bool) bool {
	return d.ReadsEach || !brief && len(d.costly()) > 0
}

func (d *Declaration) costly() (names []string) {
	for i := range d.Properties {
		if d.Properties[i].Has(Costly) {
			names = append(names, d.Properties[i].Name)
		}
	}
	return names
}

// IsListedBy reports whether a parent's properties declare the part of this name in their own list.
func (d *Declaration) IsListedBy(parent Values, name string) bool {
	return d.ListedIn != "" && slices.ContainsFunc(parent.Blocks(d.ListedIn), func(item Values) bool { return item.Text(d.NameProperty) == name })
}

// ParentType is the type of the containing object, or "".
func (d *Declaration) ParentType() string {
	if d.ParentProperty == "" {
		return ""
	}
	return d.Property(d.ParentProperty).RefersTo
}

const (
	// derivedStemLength keeps a name within Google's 63 characters.
	derivedStemLength = 50
	// aroundStem is the most that a derived name has besides its stem.
	aroundStem = len("s-") + len("-0a11c0de")
)

var outsideName = regexp.MustCompile(`[^a-z0-9]+`)

// DeriveName gives a name that the cloud accepts. It changes with the fixed
// properties, so that a replacement can stand beside what it replaces.
func (d *Declaration) DeriveName(spec, key string, properties Values) string {
	stem := strings.ToLower(strings.TrimSuffix(spec, path.Ext(spec)) + "-" + key)
	stem = outsideName.ReplaceAllString(stem, "-")
	length := derivedStemLength
	if d.LongestName > 0 {
		length = d.LongestName - aroundStem
	}
	stem = strings.Trim(stem[max(0, len(stem)-length):], "-")
	if stem == "" || stem[0] < 'a' {
		stem = strings.TrimSuffix("s-"+stem, "-")
	}
	fixed := Values{}
	for i := range d.Properties {
		p := &d.Properties[i]
		if value := p.orDefault(properties[p.Name]); value != nil && p.Contains(Fixed) && !p.Has(Placing) {
			fixed[p.Name] = value
		}
	}
	content, _ := json.Marshal([]any{spec, key, fixed}) // Values always marshal.
	sum := sha256.Sum256(content)
	return stem + "-" + hex.EncodeToString(sum[:4])
}
