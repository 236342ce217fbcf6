package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	// MaxChecks bounds the checks of one rollout.
	MaxChecks = 10
	// ratioSamples is a ratio's default minSamples: with fewer, one bad request would decide.
	ratioSamples = 100
	mostSamples  = 1_000_000_000
	// These are CloudWatch's limits.
	maxDimensions, maxMetricNameBytes, maxDimensionBytes = 30, 255, 1024
	// maxMetricBytes bounds all of one metric's dimensions, since checks are stored with their resource's record.
	maxMetricBytes = 4096
)

var (
	metricCheckKeys = []string{"metric", "per", "min", "max", "minSamples"}
	functionKeys    = []string{"function", "when"}
	checkKeys       = keys{known: slices.Concat(metricCheckKeys, functionKeys)}
	metricKeys      = keys{known: []string{"namespace", "name", "stat", "dimensions"}, required: []string{"namespace", "name"}}

	limitType      = new(resource.Number("", ""))
	dimensionsType = new(resource.Map(*textType))

	checkName    = lazy.Regexp(`^[A-Za-z0-9][\w.-]{0,63}$`)
	functionName = lazy.Regexp(`^[\w-]{1,64}(:(\$LATEST|[\w-]{1,128}))?$`)
	percentile   = lazy.Regexp(`^p(100|\d{1,2}(\.\d{1,10})?)$`)
)

// Statistics are those that a check's metric may have, besides percentiles.
func Statistics() []string {
	return []string{resource.Sum, resource.SampleCount, resource.Average, resource.Minimum, resource.Maximum}
}

// Check is one of a rollout's checks. Its metrics get their dimensions from Spec.ResolveChecks.
type Check struct {
	resource.Check
	// dimensions are the metric's, and perDimensions those of per. They may take from resources, and are nil without that metric.
	dimensions, perDimensions *value
}

func (r *reader) checks(v *value, name *trail) (checks []Check) {
	all := r.entries(v, name)
	if len(all.fields) > MaxChecks {
		r.reject(all, "%s has %d entries, and at most %d are allowed", name, len(all.fields), MaxChecks)
		return nil
	}
	if all.secret {
		r.reject(all, "%s cannot be secret", name)
		return nil
	}
	for _, f := range all.fields {
		if !checkName().MatchString(f.key) {
			r.fail(f.at, `a check's name must have 1 to 64 letters, digits, ".", "_" and "-", unlike %s`, quoted(f.key))
		}
		if f.value.kind != nullKind {
			checks = append(checks, r.rolloutCheck(f, name.key(f.key)))
		}
	}
	return checks
}

func (r *reader) rolloutCheck(f field, name *trail) Check {
	section := r.section(f.value, name, checkKeys)
	c := Check{Check: resource.Check{Name: f.key}}
	if section != f.value {
		return c
	}
	var foreign []string
	sort := r.oneOf(section, name, f.at, "metric", "function")
	switch sort {
	case "metric":
		r.metricCheck(&c, section, name, f.at)
		foreign = functionKeys
	case "function":
		c.Function = r.checked(section.get("function"), name.key("function"), checkFunctionName)
		c.When = choice(r, section.get("when"), name.key("when"), resource.AfterRoll, resource.BeforeRoll)
		foreign = metricCheckKeys
	}
	for _, key := range foreign {
		if section.get(key) != nil {
			r.fail(section.placeOf(key), "%s cannot be used with %s", name.key(key), sort)
		}
	}
	return c
}

func checkFunctionName(name string) error {
	if !functionName().MatchString(name) {
		return errors.New("must be a Lambda function's name, not its ARN, and may end in :alias or :version")
	}
	return nil
}

func (r *reader) metricCheck(c *Check, section *value, name *trail, at position) {
	isRatio := section.get("per") != nil
	c.Metric, c.dimensions = r.metric(section.get("metric"), name.key("metric"), isRatio)
	c.MinSamples = 1
	if isRatio {
		c.Per, c.perDimensions = r.metric(section.get("per"), name.key("per"), isRatio)
		c.MinSamples = ratioSamples
	}
	number := func(key string, p *resource.Property) *float64 {
		if n, err := parseNumber(r.setting(section.get(key), p, name.key(key)).text); err == nil {
			return &n
		}
		return nil
	}
	c.Min, c.Max = number("min", limitType), number("max", limitType)
	switch {
	case section.get("min") == nil && section.get("max") == nil:
		r.fail(at, "%s needs max, min or both", name)
	case c.Min != nil && c.Max != nil && *c.Min > *c.Max:
		r.fail(section.placeOf("min"), "%s has a min above its max, so nothing could pass", name)
	}
	switch samples := number("minSamples", intType); {
	case samples == nil:
	case *samples < 1 || *samples > mostSamples:
		r.fail(section.placeOf("minSamples"), "%s must be from 1 to %d", name.key("minSamples"), mostSamples)
	default:
		c.MinSamples = int(*samples)
	}
}

func (r *reader) metric(v *value, name *trail, inRatio bool) (_ *resource.Metric, dimensions *value) {
	section := r.section(v, name, metricKeys)
	metric := &resource.Metric{
		Namespace: r.checked(section.get("namespace"), name.key("namespace"), checkMetricName),
		Name:      r.checked(section.get("name"), name.key("name"), checkMetricName),
		Stat:      cmp.Or(r.checked(section.get("stat"), name.key("stat"), checkStatistic), resource.Sum),
	}
	switch {
	case inRatio && metric.Stat != resource.Sum && metric.Stat != resource.SampleCount:
		r.fail(section.placeOf("stat"), "%s must be Sum or SampleCount in a check with per, which divides totals", name.key("stat"))
	case !inRatio && section == v && section.get("stat") == nil:
		r.fail(v.at, "%s needs the key %q, such as Average, Sum or p99", name, "stat")
	}
	return metric, r.dimensions(section.get("dimensions"), name.key("dimensions"))
}

func checkMetricName(name string) error {
	if !isMetricText(name, maxMetricNameBytes) {
		return errors.New("must have 1 to 255 bytes and no control characters")
	}
	return nil
}

func isMetricText(text string, maxBytes int) bool {
	return strings.TrimSpace(text) != "" && len(text) <= maxBytes && !strings.ContainsFunc(text, unicode.IsControl)
}

func checkStatistic(stat string) error {
	if !slices.Contains(Statistics(), stat) && !percentile().MatchString(stat) {
		return errors.New("must be one of " + strings.Join(Statistics(), ", ") + ", or a percentile such as p99")
	}
	return nil
}

// dimensions checks as much as is known. It runs when a spec is read, and again once references have been filled in.
func (e *evaluator) dimensions(v *value, name *trail) *value {
	none := newMap(nil, position{})
	switch {
	case v == nil || v.kind == unknownKind:
		return none
	case v.has(someSecret):
		e.reject(v, "%s cannot be secret", name)
		return none
	case v.kind != mapKind:
		e.reject(v, "%s must be a map, not %s", name, kindWords[v.kind])
		return none
	}
	v, size := e.coerce(v, dimensionsType, name), 0
	for _, f := range v.fields {
		size += len(f.key) + len(f.value.text)
		if !isMetricText(f.key, maxMetricNameBytes) || f.value.kind == textKind && !isMetricText(f.value.text, maxDimensionBytes) {
			e.fail(f.at, "%s must have a name of 1 to 255 bytes and a value of 1 to 1,024, with no control characters", name.key(f.key))
		}
	}
	if len(v.fields) > maxDimensions || size > maxMetricBytes {
		e.fail(v.at, "%s may have at most %d entries, of %d bytes in all", name, maxDimensions, maxMetricBytes)
	}
	return v
}

// checkRollout refuses checks that would never run.
func (r *reader) checkRollout(d *draft) {
	kind, _ := r.catalog.Kind(d.Type)
	_, rolls := kind.(resource.Roller)
	_, isFleet := kind.(resource.Fleet)
	if len(d.Options.Rollout.Checks) > 0 && !rolls && !isFleet {
		r.fail(d.at, "%s cannot have rollout.checks: a %s never rolls, so put them on the fleet or the deployment", named(d.key), d.Type)
	}
}

// references visits what the rollout takes from resources.
func (r Rollout) references(visit func(ref *value)) {
	for _, c := range r.Checks {
		for _, dimensions := range []*value{c.dimensions, c.perDimensions} {
			if dimensions != nil {
				referencesIn(dimensions, visit)
			}
		}
	}
}

// rolloutNeeds are the other resources that the draft's rollout names. It may also name its own.
func (d *draft) rolloutNeeds() (needs []edge) {
	d.Options.Rollout.references(func(ref *value) {
		if ref.text != d.key {
			needs = append(needs, edge{ref.text, ref.at})
		}
	})
	return needs
}

// ResolveChecks fills in the dimensions of a resource's checks. A check for which that fails, or has to wait,
// says so in Unresolved. The error is that of the first for which it fails.
func (s *Spec) ResolveChecks(key string, lookup Lookup) (checks []resource.Check, first error) {
	for _, declared := range s.Resources[key].Options.Rollout.Checks {
		c, name := declared.Check, named(key).key("options").key("rollout").key("checks").key(declared.Name)
		r := resolver{evaluator: newEvaluator(), lookup: lookup, secrets: s.secrets}
		fill := func(written *resource.Metric, dimensions *value, name *trail) *resource.Metric {
			if written == nil {
				return nil
			}
			if dimensions = s.marked(dimensions); !dimensions.has(someSecret) {
				dimensions = r.substitute(dimensions)
			}
			metric := *written
			metric.Dimensions = map[string]string{}
			for _, f := range r.dimensions(dimensions, name.key("dimensions")).fields {
				if metric.Dimensions[f.key] = f.value.text; f.value.kind != textKind {
					c.Unresolved = fmt.Sprintf("its dimension %s has no value yet", quoted(f.key))
				}
			}
			return &metric
		}
		c.Metric, c.Per = fill(c.Metric, declared.dimensions, name.key("metric")), fill(c.Per, declared.perDimensions, name.key("per"))
		if err := r.err(); err != nil {
			c.Metric, c.Per, c.Unresolved, first = declared.Metric, declared.Per, err.Error(), cmp.Or(first, err)
		}
		checks = append(checks, c)
	}
	return checks, first
}

// resolvesChecks fails if the checks take something from another resource that it does not have.
// What they take from their own is known only once that exists.
func (s *Spec) resolvesChecks(key string, lookup Lookup) error {
	_, err := s.ResolveChecks(key, func(other string) (resource.Values, bool) {
		if other == key {
			return nil, false
		}
		return lookup(other)
	})
	return err
}

type normalCheck struct {
	Name       string          `json:"name"`
	Metric     *normalMetric   `json:"metric,omitempty"`
	Per        *normalMetric   `json:"per,omitempty"`
	Min        *float64        `json:"min,omitempty"`
	Max        *float64        `json:"max,omitempty"`
	MinSamples int             `json:"minSamples,omitempty"`
	Function   string          `json:"function,omitempty"`
	When       resource.Moment `json:"when,omitempty"`
}

type normalMetric struct {
	Namespace  string          `json:"namespace"`
	Name       string          `json:"name"`
	Stat       string          `json:"stat"`
	Dimensions json.RawMessage `json:"dimensions,omitempty"`
}

func (e encoding) check(c Check) normalCheck {
	metric := func(m *resource.Metric, dimensions *value) *normalMetric {
		if m == nil {
			return nil
		}
		return &normalMetric{m.Namespace, m.Name, m.Stat, e.encodeEntries(dimensions)}
	}
	return normalCheck{c.Name, metric(c.Metric, c.dimensions), metric(c.Per, c.perDimensions), c.Min, c.Max, c.MinSamples, c.Function, c.When}
}

func (d *decoder) check(form normalCheck) Check {
	metric := func(m *normalMetric) (*resource.Metric, *value) {
		if m == nil {
			return nil, nil
		}
		return &resource.Metric{Namespace: m.Namespace, Name: m.Name, Stat: m.Stat}, d.entries(m.Dimensions)
	}
	c := Check{Check: resource.Check{
		Name: form.Name, Limits: resource.Limits{Min: form.Min, Max: form.Max}, MinSamples: form.MinSamples, Function: form.Function, When: form.When,
	}}
	c.Metric, c.dimensions = metric(form.Metric)
	c.Per, c.perDimensions = metric(form.Per)
	return c
}
