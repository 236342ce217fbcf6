package importer

import (
	"bytes"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/resource"
)

// call is a value such as {fn::readFile: files/boot.sh}. Its argument is a text or another call.
type call struct {
	function string
	argument any
}

// cabinet takes the texts that are better kept in files. Without a folder it only decodes them, so that they can be read.
type cabinet struct {
	folder string
	files  map[string][]byte
}

func (c cabinet) file(e *entry) {
	files := guideOf(e.kind).Files
	for _, s := range slotsIn(e.declaration().Properties, e.properties, "") {
		if i := slices.IndexFunc(files, func(f resource.File) bool { return pathEnds(s.path, f.Path) }); i >= 0 {
			s.replace(c.valueFor(e.key, files[i], s))
		}
	}
}

func (c cabinet) valueFor(key string, f resource.File, s slot) any {
	content, err := base64.StdEncoding.DecodeString(s.text)
	// Base64 with line breaks would not be encoded to the same text again.
	encoded := err == nil && base64.StdEncoding.EncodeToString(content) == s.text && (f.InBase64 || bytes.HasPrefix(content, gzipHeader))
	if !encoded {
		content = []byte(s.text)
	}
	var value any = string(content)
	switch {
	case f.InBase64 && !encoded, c.folder == "" && !utf8.Valid(content):
		return s.text
	case c.folder != "":
		value = call{"fn::readFile", c.keep(key+"-"+f.Name+s.block.Text(f.NamedBy), content)}
	}
	if encoded {
		return call{"fn::toBase64", value}
	}
	return value
}

var outsideFileName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// keep gives the file's path. The name may be a cloud's, so it never leads into another folder.
func (c cabinet) keep(name string, content []byte) string {
	const longestName = 160
	name = outsideFileName.ReplaceAllString(name, "-")
	if name = name[:min(len(name), longestName)]; path.Ext(name) == "" {
		name += extensionFor(content)
	}
	file := path.Join("files", c.folder, name)
	for n := 2; c.holds(file); n++ {
		file = path.Join("files", c.folder, strconv.Itoa(n)+"-"+name)
	}
	c.files[file] = content
	return file
}

// holds ignores case, as some file systems do.
func (c cabinet) holds(file string) bool {
	for held := range c.files {
		if strings.EqualFold(held, file) {
			return true
		}
	}
	return false
}

var gzipHeader = []byte{0x1f, 0x8b, 0x08}

func extensionFor(content []byte) string {
	for start, extension := range map[string]string{"#!": ".sh", "#cloud-config": ".yaml", "<powershell>": ".ps1", string(gzipHeader): ".gz"} {
		if bytes.HasPrefix(content, []byte(start)) {
			return extension
		}
	}
	return ".txt"
}
