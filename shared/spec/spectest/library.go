package spectest

import _ "embed"

// Library is a valid library. Its component Pair uses its component Service twice.
//
//go:embed library.yaml
var Library string
