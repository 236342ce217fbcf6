package spec

import "errors"

// Member is what a pipeline has to know of a spec before it sends it values.
type Member struct {
	// Kind is all that is known of a file which is not a spec.
	Kind FileKind
	// Fault is why the spec is not valid. Keys is then empty.
	Fault error
	// Keys are the config keys that it declares, sorted.
	Keys []string

	read   *Spec
	public map[string]bool
}

// ReadMember is Read for a pipeline. Its error is ReadFile's or LookUp's own.
func ReadMember(in Input) (Member, error) {
	texts, set := newReading(in), newSetValues(in.Set, concealNothing)
	if kind := kindOfParsed(texts.texts.spec, in.Spec.Text); kind != SpecFile {
		return Member{Kind: kind}, nil
	}
	checked, err := texts.check(set)
	if err == nil {
		read, err := texts.finish(checked)
		return Member{Kind: SpecFile, Keys: checked.ConfigKeys, read: read, public: set.public}, err
	}
	_, invalid := errors.AsType[Errors](err)
	if _, incomplete := errors.AsType[*MissingFilesError](err); !invalid && !incomplete {
		return Member{}, err
	}
	if len(set.secret) > 0 { // Only Read's errors are sure to tell nothing of a secret.
		_, err = Read(in)
	}
	return Member{Kind: SpecFile, Fault: err}, nil
}

// MayShow reports whether a value that was set for a key is sure not to be one of the spec's secrets.
func (m Member) MayShow(key, value string) bool {
	return m.public[key] && m.read.Redact(value) == value
}
