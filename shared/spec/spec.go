// Package spec turns the text of a spec into a checked, normal form. It does no
// I/O of its own and knows kinds only through their declarations.
//
// Reading goes in three steps: text becomes a tree of values with positions;
// config, variables and functions are folded in; and properties are brought to
// their declared types. What other resources produce stays deferred until Resolve.
package spec

import (
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	// MaxFileBytes bounds a spec, a values file and each file that a spec reads.
	MaxFileBytes = 2 << 20
	// MaxResources bounds the resources of one spec.
	MaxResources = 1000

	maxTotalBytes = 8 << 20
	maxDepth      = 64
	maxKeyBytes   = 128
)

// ErrFileTooLarge is what Input.ReadFile returns for a file past MaxFileBytes.
var ErrFileTooLarge = errors.New("the file is larger than 2 MiB")

// Source is the content of a file. Name is what errors print.
type Source struct {
	Name string
	Text []byte
}

type Input struct {
	Spec Source
	// Values are the _values.yaml files above the spec, nearest first.
	Values []Source
	// ReadFile gets a clean path that starts with "files/". It returns
	// fs.ErrNotExist or ErrFileTooLarge for a fault of the spec's. Any other
	// error ends Read and is returned as is.
	ReadFile func(path string) ([]byte, error)
	Catalog  *resource.Catalog
}

// Spec is a checked spec. Its methods are safe for concurrent use.
type Spec struct {
	Name, Description string
	Config            resource.Config
	Resources         map[string]*Resource
	Policy            Policy

	// Warnings and Files, the paths that were read, are not part of the normal form.
	Warnings []Error
	Files    []string

	outputs *value
	// ingredients are the secrets that went into functions, and so no longer stand alone in any value.
	ingredients []string
	secrets     *secretSet
}

type Resource struct {
	// Type is the declaration's Type.
	Type string
	// Name, if not empty, stands in for the resource's key in a derived cloud name.
	Name string
	// DependsOn holds sorted keys: from dependsOn, from references, and from naming another resource.
	DependsOn []string
	Options   Options

	properties *value
	// sensitive names the properties in use whose declaration has a secret inside.
	sensitive []string
}

type Options struct {
	Protect, RetainOnDelete bool
	// IgnoreChanges holds sorted, dotted paths through blocks, in declared names.
	IgnoreChanges []string
	Import        string
	Timeouts      Timeouts
	Rollout       Rollout
}

// Timeouts are zero where the spec sets none.
type Timeouts struct{ Create, Update, Delete time.Duration }

type Rollout struct{ Bake time.Duration }

type Policy struct{ Approval Approval }

// Approval says which plans wait for a person.
type Approval string

const (
	ApprovalDestructive Approval = "destructive"
	ApprovalAlways      Approval = "always"
	ApprovalNever       Approval = "never"
)
