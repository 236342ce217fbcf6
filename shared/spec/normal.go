package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
)

// format changes only when a snapshot that is already stored would be misread.
const format = 1

// normalForm is stored for ever, and its hash tells whether a spec has changed.
// So never rename or reorder a field, and leave a new one out when it is unset.
type normalForm struct {
	Format      int                       `json:"format"`
	Name        string                    `json:"name,omitempty"`
	Description string                    `json:"description,omitempty"`
	Config      resource.Config           `json:"config,omitempty"`
	Resources   map[string]normalResource `json:"resources"`
	Outputs     json.RawMessage           `json:"outputs,omitempty"`
	Policy      normalPolicy              `json:"policy"`
	Redact      []string                  `json:"redact,omitempty"`
	Schedules   map[string]normalSchedule `json:"schedules,omitempty"`
	Triggers    map[string]normalTrigger  `json:"triggers,omitempty"`
	NotLookedUp []platform.LookUp         `json:"notLookedUp,omitempty"`
	Pipeline    *normalPipeline           `json:"pipeline,omitempty"`
}

type normalResource struct {
	Type       string          `json:"type"`
	Name       string          `json:"name,omitempty"`
	DependsOn  []string        `json:"dependsOn,omitempty"`
	Properties json.RawMessage `json:"properties,omitempty"`
	Sensitive  []string        `json:"sensitive,omitempty"`
	Options    normalOptions   `json:"options,omitzero"`
	Get        string          `json:"get,omitempty"`
	LookedUp   []string        `json:"lookedUp,omitempty"`
	AlsoAwaits []string        `json:"alsoAwaits,omitempty"`
}

type normalOptions struct {
	Protect        bool           `json:"protect,omitempty"`
	RetainOnDelete bool           `json:"retainOnDelete,omitempty"`
	IgnoreChanges  []string       `json:"ignoreChanges,omitempty"`
	Import         string         `json:"import,omitempty"`
	Timeouts       normalTimeouts `json:"customTimeouts,omitzero"`
	Rollout        normalRollout  `json:"rollout,omitzero"`
	SkipHealth     bool           `json:"skipHealth,omitempty"`
}

type normalTimeouts struct {
	Create duration `json:"create,omitzero"`
	Update duration `json:"update,omitzero"`
	Delete duration `json:"delete,omitzero"`
}

type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

// Marshal gives the normal form: the same bytes for every way to write the same spec. It holds the spec's secrets.
func (s *Spec) Marshal() ([]byte, error) { return encodeJSON(s.normalForm(reveal), "") }

// Display gives the normal form for people: indented, and with secrets masked.
func (s *Spec) Display() ([]byte, error) { return encodeJSON(s.normalForm(conceal), "  ") }

// Unmarshal reads what Marshal wrote. It refuses anything that a newer release added, rather than act without it.
func Unmarshal(data []byte) (*Spec, error) {
	var form normalForm
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	strictErr := decoder.Decode(&form)
	if strictErr == nil && form.Format == format && len(bytes.TrimSpace(data[decoder.InputOffset():])) == 0 {
		return form.spec()
	}
	var header struct{ Format int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("reading a stored spec: %w", err)
	}
	if header.Format != format {
		return nil, fmt.Errorf("a stored spec has format %d, and this version of specdrop reads format %d", header.Format, format)
	}
	return nil, fmt.Errorf("reading a stored spec, which may be from a newer release: %w", strictErr)
}

func encodeJSON(v any, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func (s *Spec) normalForm(secrets encoding) normalForm {
	form := normalForm{
		Format: format, Name: s.Name, Description: s.Description, Config: s.Config,
		Resources:   make(map[string]normalResource, len(s.Resources)),
		Outputs:     secrets.encodeEntries(s.outputs),
		Policy:      s.Policy.normalForm(),
		Schedules:   convertValues(s.Schedules, Schedule.normalForm),
		Triggers:    convertValues(s.Triggers, (*Trigger).normalForm),
		NotLookedUp: s.notLookedUp,
		Pipeline:    s.Pipeline.normalForm(),
	}
	if secrets == reveal {
		form.Redact = s.ingredients
	}
	for key, res := range s.Resources {
		o := res.Options
		form.Resources[key] = normalResource{
			Type: res.Type, Name: res.Name, DependsOn: res.DependsOn, AlsoAwaits: res.alsoAwaits,
			Properties: secrets.encodeEntries(res.properties), Sensitive: res.sensitive, Get: res.Get, LookedUp: res.lookedUp,
			Options: normalOptions{
				Protect: o.Protect, RetainOnDelete: o.RetainOnDelete, IgnoreChanges: o.IgnoreChanges, Import: o.Import, SkipHealth: o.SkipHealth,
				Timeouts: normalTimeouts{duration(o.Timeouts.Create), duration(o.Timeouts.Update), duration(o.Timeouts.Delete)},
				Rollout:  o.Rollout.normalForm(secrets),
			},
		}
	}
	return form
}

func (form normalForm) spec() (*Spec, error) {
	var d decoder
	s := &Spec{
		Name: form.Name, Description: form.Description, Config: form.Config,
		Resources:   make(map[string]*Resource, len(form.Resources)),
		Policy:      d.policy(form.Policy),
		Schedules:   convertValues(form.Schedules, normalSchedule.schedule),
		Triggers:    convertValues(form.Triggers, d.trigger),
		notLookedUp: form.NotLookedUp,
		Pipeline:    d.pipeline(form.Pipeline),
		outputs:     d.entries(form.Outputs),
		ingredients: form.Redact,
	}
	if s.Config == nil {
		s.Config = resource.Config{}
	}
	for key, res := range form.Resources {
		o := res.Options
		s.Resources[key] = &Resource{
			Type: res.Type, Name: res.Name, DependsOn: res.DependsOn, alsoAwaits: res.AlsoAwaits,
			properties: d.entries(res.Properties), sensitive: res.Sensitive, Get: res.Get, lookedUp: res.LookedUp,
			Options: Options{
				Protect: o.Protect, RetainOnDelete: o.RetainOnDelete, IgnoreChanges: o.IgnoreChanges, Import: o.Import, SkipHealth: o.SkipHealth,
				Timeouts: Timeouts{time.Duration(o.Timeouts.Create), time.Duration(o.Timeouts.Update), time.Duration(o.Timeouts.Delete)},
				Rollout:  d.rollout(o.Rollout),
			},
		}
	}
	if form.Resources == nil {
		d.refuse("resources")
	}
	if d.err != nil {
		return nil, d.err
	}
	s.secrets = s.findSecrets()
	return s, nil
}
