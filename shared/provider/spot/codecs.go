package spot

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/resource"
)

// on applies convert to a value of its type. Anything else counts as absent.
func on[T any](convert func(T) any) func(any) any {
	return func(value any) any {
		if typed, ok := value.(T); ok {
			return convert(typed)
		}
		return nil
	}
}

func same(value any) any { return value }

// boxed is for a value that is alone in its block, so that removing it removes the block.
func boxed(key string) resource.Codec {
	return resource.Codec{
		ToAPI:   func(value any) any { return map[string]any{key: value} },
		FromAPI: func(block any) any { return resource.AsValues(block)[key] },
	}
}

// single is for a list that Pulumi has where the API has one object.
var single = resource.Codec{
	ToAPI: on(func(items []any) any {
		if len(items) == 0 {
			return nil
		}
		return items[0]
	}),
	FromAPI: on(func(block map[string]any) any {
		if len(block) == 0 {
			return nil
		}
		return []any{block}
	}),
}

// only picks a property's own items out of a list that it shares.
func only(belongs func(resource.Values) bool) resource.Codec {
	return resource.Codec{ToAPI: same, FromAPI: func(item any) any {
		if !belongs(resource.AsValues(item)) {
			return nil
		}
		return item
	}}
}

// base64Script reads back as plain text wherever that would be sent as the same bytes.
var base64Script = resource.Codec{
	ToAPI: on(func(text string) any {
		if text == "" {
			return nil
		}
		return encodeScript(text)
	}),
	FromAPI: on(func(encoded string) any {
		content, err := base64.StdEncoding.DecodeString(encoded)
		switch {
		case encoded == "":
			return nil
		case err == nil && utf8.Valid(content) && encodeScript(string(content)) == encoded:
			return string(content)
		}
		return encoded
	}),
}

var gzipHeader = []byte{0x1f, 0x8b, 0x08}

// encodeScript takes text for base64 already only if it decodes to text or gzip. Many plain words are valid base64.
func encodeScript(text string) string {
	content, err := base64.StdEncoding.Strict().DecodeString(text)
	if err != nil || !isText(content) && !bytes.HasPrefix(content, gzipHeader) {
		content = []byte(text)
	}
	return base64.StdEncoding.EncodeToString(content)
}

func isText(content []byte) bool {
	return len(content) > 0 && utf8.Valid(content) && !bytes.ContainsFunc(content, func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune("\t\n\v\f\r\x1b", r)
	})
}
