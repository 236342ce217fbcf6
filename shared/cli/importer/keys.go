package importer

import (
	"regexp"
	"strconv"
	"strings"
)

// keysFor names each resource after its type: "autoScalingGroup". Where a type has several objects,
// their own names come first: "scaleOutScalingPolicy".
func keysFor(objects []*object) []string {
	spellings := []func(*object) string{
		func(o *object) string { return keyOf(o, "") },
		func(o *object) string { return keyOf(o, o.live.Name) },
		func(o *object) string { return keyOf(o, o.where.Parent+" "+o.live.Name) },
	}
	keys := make([]string, len(objects))
	uses := map[string]int{}
	for round, spell := range spellings {
		counted := uses
		uses = map[string]int{}
		for i, o := range objects {
			if round == 0 || counted[keys[i]] > 1 {
				keys[i] = spell(o)
			}
			uses[keys[i]]++
		}
	}
	numbered := map[string]int{}
	for i, key := range keys {
		if uses[key] > 1 { // No type's name ends in a digit, so this is no other's key.
			numbered[key]++
			keys[i] += strconv.Itoa(numbered[key])
		}
	}
	return keys
}

// A key is made of words, and starts with a letter.
var (
	keyWord       = regexp.MustCompile(`[A-Za-z0-9]+`)
	beforeLetters = regexp.MustCompile(`^[^A-Za-z]+`)
)

func keyOf(o *object, name string) string {
	const longestName = 48
	var key strings.Builder
	for _, part := range keyWord.FindAllString(beforeLetters.ReplaceAllString(name, ""), -1) {
		if key.Len()+len(part) <= longestName {
			key.WriteString(strings.ToUpper(part[:1]) + part[1:])
		}
	}
	whole := strings.TrimSuffix(key.String(), typeName(o.declaration())) + typeName(o.declaration())
	return strings.ToLower(whole[:1]) + whole[1:]
}
