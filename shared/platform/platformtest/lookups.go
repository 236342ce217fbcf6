package platformtest

import (
	"crypto/rand"

	"github.com/specdrop/specdrop/shared/platform"
)

var lookUpBehaviours = []behaviour{
	{"a parameter is pinned by its version", func(s suite) {
		l := platform.LookUp{Source: platform.Parameter, Name: ownName("/shop/image")}
		s.pinsVersions(l, func(value string) { s.SetParameter(l.Name, value, false) })
	}},
	{"a secret is pinned by its version", func(s suite) {
		l := platform.LookUp{Source: platform.ManagedSecret, Name: ownName("shop/password"), Stage: "AWSCURRENT"}
		s.pinsVersions(l, func(value string) { s.SetSecret(l.Name, value) })
	}},
	{"a secure parameter is decrypted and marked", secureParametersAreMarked},
	{"a secret is not a parameter, and has only its own stages", secretsAreTheirOwn},
}

// ownName is one that no other test uses, since fixtures may share one account.
func ownName(prefix string) string { return prefix + "-" + rand.Text() }

func (s suite) lookUp(l platform.LookUp) platform.Found {
	s.Helper()
	found, err := s.LookUps.Read(s.ctx, l)
	s.must(err)
	return found
}

func (s suite) pinsVersions(l platform.LookUp, set func(value string)) {
	s.failsWith("read before set", errorOf(s.LookUps.Read(s.ctx, l)), platform.ErrNotFound)
	set(" first\nvalue 🚀 ")
	first := s.lookUp(l)
	s.equal("first", first, platform.Found{Value: " first\nvalue 🚀 ", Version: first.Version, Secret: l.Source == platform.ManagedSecret})
	pinned := l
	pinned.Version = first.Version
	s.equal("pinned", s.lookUp(pinned), first)

	set("second")
	if second := s.lookUp(l); second.Value != "second" || second.Version == "" || second.Version == first.Version {
		s.Errorf("got %+v after %+v", second, first)
	}
	if s.KeepsVersions {
		s.equal("pinned after a change", s.lookUp(pinned), first)
	} else {
		s.failsWith("pinned after a change", errorOf(s.LookUps.Read(s.ctx, pinned)), platform.ErrNotFound)
	}
	pinned.Version = "99"
	s.failsWith("a version that never was", errorOf(s.LookUps.Read(s.ctx, pinned)), platform.ErrNotFound)
}

func secureParametersAreMarked(s suite) {
	l := platform.LookUp{Source: platform.Parameter, Name: ownName("password")}
	s.SetParameter(l.Name, "hidden", true)
	found := s.lookUp(l)
	s.equal("found", found, platform.Found{Value: "hidden", Version: found.Version, Secret: !s.PlainParameters})
}

func secretsAreTheirOwn(s suite) {
	name := ownName("password")
	s.SetSecret(name, "hidden")
	for _, l := range []platform.LookUp{{Source: platform.Parameter, Name: name}, {Source: platform.ManagedSecret, Name: name, Stage: "NEVER"}} {
		s.failsWith(string(l.Source), errorOf(s.LookUps.Read(s.ctx, l)), platform.ErrNotFound)
	}
}
