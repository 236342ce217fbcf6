package spec

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/specdrop/specdrop/shared/platform"
)

// Mask is shown in place of a secret.
const Mask = "[secret]"

// IsSecret reports whether a top-level property that the resource sets has a
// secret in it, or is declared with one inside. The spec holds no declarations,
// so for a property that it omits, ask the declaration or the spec that set it.
func (s *Spec) IsSecret(key, property string) bool {
	res := s.Resources[key]
	if res == nil {
		return false
	}
	v := res.properties.get(property)
	return v != nil && v.has(someSecret) || slices.Contains(res.sensitive, property)
}

// Redact masks the spec's secrets in a message from a service. It also knows
// those given to Reveal, and those that Resolve has made or fetched through this Spec.
func (s *Spec) Redact(text string) string {
	if s.secrets == nil {
		return text
	}
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	if s.secrets.forms == nil {
		s.secrets.forms = formsOf(s.secrets.texts)
	}
	return redact(text, s.secrets.forms)
}

type secretSet struct {
	mu    sync.Mutex
	texts map[string]bool
	// forms caches formsOf(texts).
	forms []string
	// revealed holds the values of looked-up secrets.
	revealed map[platform.LookUp]string
}

func (s *Spec) findSecrets() *secretSet {
	texts := map[string]bool{}
	for _, text := range s.ingredients {
		texts[text] = true
	}
	collectSecrets(s.outputs, texts)
	for _, res := range s.Resources {
		collectSecrets(res.properties, texts)
	}
	return &secretSet{texts: texts, revealed: map[platform.LookUp]string{}}
}

func (set *secretSet) add(texts map[string]bool) {
	set.mu.Lock()
	defer set.mu.Unlock()
	before := len(set.texts)
	if maps.Copy(set.texts, texts); len(set.texts) > before {
		set.forms = nil
	}
}

// collectSecrets adds the text of every secret scalar. A boolean's would give nothing away, and garble messages.
func collectSecrets(v *value, texts map[string]bool) {
	switch {
	case !v.has(someSecret) || v.isDeferred() || v.kind == boolKind:
	case v.text != "":
		texts[v.text] = true
	default:
		for part := range v.parts() {
			collectSecrets(part.secretIf(v.secret), texts)
		}
	}
}

// formsOf gives the ways in which a service might echo the texts.
func formsOf(texts map[string]bool) []string {
	forms := []string{}
	for text := range texts {
		escapedForHTML, _ := json.Marshal(text) // Text always marshals.
		asJSON, _ := encodeJSON(text, "")
		own := []string{text, strings.TrimSpace(text), url.QueryEscape(text)}
		for _, inQuotes := range []string{string(escapedForHTML), string(asJSON), strconv.Quote(text), strconv.QuoteToASCII(text)} {
			own = append(own, inQuotes[1:len(inQuotes)-1])
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
			own = append(own, encoding.EncodeToString([]byte(text)))
		}
		slices.Sort(own)
		forms = append(forms, slices.Compact(own)...)
	}
	return slices.DeleteFunc(forms, func(form string) bool { return form == "" })
}

// redact finds every match before it replaces any, so that secrets which overlap leave nothing behind.
func redact(text string, forms []string) string {
	hidden := make([]bool, len(text))
	for _, form := range forms {
		for from := 0; ; {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			for i := range len(form) {
				hidden[from+at+i] = true
			}
			from += at + len(form)
		}
	}
	var out strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(Mask)
		}
	}
	return out.String()
}
