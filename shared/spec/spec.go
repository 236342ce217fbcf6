// Package spec turns the text of a spec into a checked, normal form. It does no
// I/O of its own and knows kinds only through their declarations.
//
// Reading goes in three steps: text becomes a tree of values with positions;
// config, variables and functions are folded in; and properties are brought to
// their declared types. What other resources produce stays deferred until Resolve,
// as do looked-up secrets; what a message holds stays so until Trigger.Fire.
package spec

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// MaxFileBytes bounds a spec, a values file and each file that a spec reads.
	MaxFileBytes = 2 << 20
	// MaxResources bounds the resources of one spec.
	MaxResources = 1000
	// MaxEntries bounds each of a spec's schedules, triggers, freeze windows and look-ups, and a rollout's alarms.
	MaxEntries = 100

	maxTotalBytes = 8 << 20
	maxDepth      = 64
	maxKeyBytes   = 128
	maxNames      = 20_000
)

// ErrFileTooLarge is what Input.ReadFile returns for a file past MaxFileBytes.
var ErrFileTooLarge = errors.New("the file is larger than 2 MiB")

// Source is the content of a file. Name is what errors print.
type Source struct {
	Name string
	Text []byte
}

// ErrOtherScope is what Input.ReadLibrary returns for a file that the spec may not read.
var ErrOtherScope = errors.New("it lies in another scope")

type Input struct {
	// Name is the spec's name under specs/, such as prod/eu/api.yaml. It gives ${spec}, and
	// the folder that paths in `packages` start from. If it is empty, Spec.Name stands in.
	Name string
	Spec Source
	// Values are the _values.yaml files above the spec, nearest first.
	Values []Source
	// Set holds what `set` commands gave, and beats Values. Null and undeclared keys are ignored.
	Set map[string]json.RawMessage
	// ReadFile gets a clean path that starts with "files/". It returns
	// fs.ErrNotExist or ErrFileTooLarge for a fault of the spec's. Any other
	// error ends Read and is returned as is.
	ReadFile func(path string) ([]byte, error)
	// ReadLibrary gets the clean name under specs/ of a library, or of a file in the files/ beside
	// one. Its errors are those of ReadFile, and ErrOtherScope. Errors in a library carry that name.
	ReadLibrary func(name string) ([]byte, error)
	// ReadOutputs is called once for each spec that a stack reference names. Any error ends Read and
	// is returned as is. If ReadOutputs is nil, outputs stay unknown, and the spec is good only for Display.
	ReadOutputs func(name string) (Referred, error)
	// LookUp is called once for each distinct look-up, and only if the spec has no
	// fault that shows without them. platform.ErrNotFound and ErrDenied are faults
	// of the spec's. Any other error ends Read and is returned as is. If LookUp is
	// nil, results stay unknown, and the spec is good only for Display.
	LookUp  func(platform.LookUp) (LookedUp, error)
	Catalog *resource.Catalog
}

// LookedUp is the result of a look-up. A secret has a keyed Hash in place of its Value.
type LookedUp struct {
	Value   string `json:"value,omitempty"`
	Version string `json:"version,omitempty"`
	Secret  bool   `json:"secret,omitempty"`
	Hash    string `json:"hash,omitempty"`
}

// Referred is what a stack reference finds.
type Referred struct {
	// Outputs are as the other spec's status shows them, with Mask for a secret one.
	Outputs resource.Values
	// Unknown names the outputs that have no value until the other spec's plan is applied. Only a preview has any.
	Unknown []string
	// Pending says why there are no outputs yet, and Refusal why this spec may not have them. Both read on from the other's name.
	Pending, Refusal string
}

// Spec is a checked spec. Its methods are safe for concurrent use.
type Spec struct {
	Name, Description string
	Config            resource.Config
	Resources         map[string]*Resource
	Policy            Policy
	Schedules         map[string]Schedule
	Triggers          map[string]*Trigger
	// Pipeline is set for a file that releases values through other specs. It has no resources.
	Pipeline *Pipeline

	// Warnings, Files (the paths that were read) and ConfigKeys (those declared, sorted) are not part of the normal form.
	Warnings   []Error
	Files      []string
	ConfigKeys []string
	// Nor are ValueFiles, which names the values file that gave each config key, and FilledFiles, the values files that are not blank.
	ValueFiles  map[string]string
	FilledFiles []string
	// Nor are Values, the config values as people may see them.
	Values map[string]status.Value
	// Nor is Overridden. For each key that `set` decides, it has a digest of the other value that the files give, or SecretOverridden.
	Overridden map[string]string
	// Nor are Libraries, the sorted names that Input.ReadLibrary gave a text for, and References,
	// which has the sorted outputs that are used of each spec that a stack reference names.
	Libraries  []string
	References map[string][]string
	// Awaited is set only by ReadPreview. It says what the stack references would wait for. That is unknown in the preview.
	Awaited []string
	// Incomplete says that resources may be missing, as a forEach, an enabled or a package depends on something that was not read.
	Incomplete bool

	outputs *value
	// ingredients are the secrets that went into functions, and so no longer stand alone in any value.
	ingredients []string
	secrets     *secretSet
	// notLookedUp is what was left unasked for want of Input.LookUp.
	notLookedUp []platform.LookUp
	// preview is set by ReadPreview and Blind.
	preview bool
	// inline has, by key, the paths at which a preview writes secrets itself. unmatched is set if it had no upload to go by.
	inline    map[string][]string
	unmatched bool
}

type Resource struct {
	// Type is the declaration's Type.
	Type string
	// Name, if not empty, stands in for the resource's key in a derived cloud name.
	Name string
	// DependsOn holds sorted keys: from dependsOn, from references, and from naming another resource.
	DependsOn []string
	Options   Options
	// Get is the id of an object to read without owning it. The properties then say only where it lives.
	Get string

	properties *value
	// sensitive names the properties in use whose declaration has a secret inside.
	sensitive []string
	// lookedUp names the properties that a looked-up secret goes into.
	lookedUp []string
	// alsoAwaits are the keys that dependsOn lists although the properties name them too. See Awaits.
	alsoAwaits []string
}

type Options struct {
	Protect, RetainOnDelete bool
	// IgnoreChanges holds sorted, dotted paths through blocks, in declared names.
	IgnoreChanges []string
	Import        string
	Timeouts      Timeouts
	Rollout       Rollout
	// SkipHealth is set by waitForHealthy: false.
	SkipHealth bool
}

// Timeouts are zero where the spec sets none.
type Timeouts struct{ Create, Update, Delete time.Duration }

// Approval says which plans wait for a person.
type Approval string

const (
	ApprovalDestructive Approval = "destructive"
	ApprovalAlways      Approval = "always"
	ApprovalNever       Approval = "never"
)

// Drift says what to do about a change that was made outside the spec.
type Drift string

const (
	DriftReport  Drift = "report"
	DriftCorrect Drift = "correct"
	DriftIgnore  Drift = "ignore"
)

// OnFailure says what follows a revision that fails.
type OnFailure string

const (
	OnFailureRollback OnFailure = "rollback"
	OnFailureHalt     OnFailure = "halt"
)
