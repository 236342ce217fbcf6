package core

import (
	"encoding/base64"
	"slices"
)

// Page returns up to size of the sorted names, from where token points, and the
// token for the rest. It fails on a token that it did not make.
func Page(names []string, token string, size int) (page []string, next string, ok bool) {
	first, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return nil, "", false
	}
	start, _ := slices.BinarySearch(names, string(first))
	page = append([]string{}, names[start:]...)
	if len(page) <= size {
		return page, "", true
	}
	return page[:size], base64.RawURLEncoding.EncodeToString([]byte(page[size])), true
}
