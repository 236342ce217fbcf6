package platformtest

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

var otherBehaviours = []behaviour{
	{"blobs live at their SHA-256", blobsAreAddressedByContent},
	{"blobs report damage and can be repaired", blobsDetectDamage},
	{"blobs are listed in pages", blobsAreListedInPages},
	{"a blob's removal leaves what a later put has stored", blobRemovalTakesOneVersion},
	{"notices have subjects that a topic accepts", noticesHaveCleanSubjects},
	{"notices keep their body and attributes", noticesKeepContent},
	{"notices that a topic would refuse are errors", noticesAreChecked},
	{"secrets have a version for each value", secretsAreVersioned},
	{"an ended context stops every call", endedContextStopsCalls},
}

func (s suite) blob(address string) string {
	s.Helper()
	data, err := s.Blobs.Get(s.ctx, address)
	s.must(err)
	return string(data)
}

func (s suite) putBlob(data string) (address string) {
	s.Helper()
	address, err := s.Blobs.Put(s.ctx, []byte(data))
	s.must(err)
	return address
}

func blobsAreAddressedByContent(s suite) {
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	s.failsWith("get before put", errorOf(s.Blobs.Get(s.ctx, abc)), platform.ErrNotFound)
	s.equal("address", s.putBlob("abc"), abc)
	for _, data := range []string{"abc", "", strings.Repeat("\x00\xff", 1<<20)} {
		s.equal("blob", s.blob(s.putBlob(data)), data)
	}
	for _, bad := range []string{"", "../state.db", strings.ToUpper(abc), abc + "\n"} {
		s.refused("get "+bad, errorOf(s.Blobs.Get(s.ctx, bad)))
	}
	s.equal("objects that spec writers can see", s.objectKeys(""), []string{})
}

func blobsDetectDamage(s suite) {
	address := s.putBlob("original")
	s.ReplaceBlob(address, []byte("replaced"))
	s.refused("get a damaged blob", errorOf(s.Blobs.Get(s.ctx, address)))
	s.equal("blob after another put", s.blob(s.putBlob("original")), "original")
}

func noticesHaveCleanSubjects(s suite) {
	var want []platform.Notice
	for subject, clean := range map[string]string{
		"shop/größe.yaml is ready":        "shop/größe.yaml is ready",
		"":                                "",
		"\n\x00 ":                         "",
		" a\r\nBcc: b\x1b[2J\u0085\u2028": "a Bcc: b [2J",
		"a\u202eb\xff":                    "a b\ufffd",
		strings.Repeat("x", 99):           strings.Repeat("x", 99),
		strings.Repeat("x", 100):          strings.Repeat("x", 96) + "...",
		"x" + strings.Repeat("🚀", 99):     "x" + strings.Repeat("🚀", 23) + "...",
	} {
		s.must(s.Notifier.Publish(s.ctx, platform.Notice{Subject: subject, Body: "{}"}))
		want = append(want, platform.Notice{Subject: clean, Body: "{}"})
	}
	s.equal("notices", s.Notices(), want)
}

func noticesKeepContent(s suite) {
	const body = "{\"spec\": \"team a/web+api 🚀 <&>\"}\nsecond line"
	attributes := map[string]string{"spec": "team a/web+api.yaml", "odd": "bell\a", "empty": "", "": "nameless"}
	s.must(s.Notifier.Publish(s.ctx, platform.Notice{Subject: "s", Body: body + "\xff", Attributes: attributes}))
	s.equal("the caller's attributes", len(attributes), 4)
	s.equal("notices", s.Notices(), []platform.Notice{{
		Subject: "s", Body: body + "\ufffd", Attributes: map[string]string{"spec": "team a/web+api.yaml", "odd": "bell\ufffd"},
	}})
}

func noticesAreChecked(s suite) {
	many := map[string]string{}
	for i := range platform.MaxAttributes + 1 {
		many["a"+strconv.Itoa(i)] = "x"
	}
	for name, notice := range map[string]platform.Notice{
		"no body":           {Subject: "s"},
		"too large":         {Body: strings.Repeat("x", platform.MaxMessageBytes), Attributes: map[string]string{"a": "b"}},
		"many attributes":   {Body: "x", Attributes: many},
		"a name with space": {Body: "x", Attributes: map[string]string{"a b": "c"}},
		"a reserved name":   {Body: "x", Attributes: map[string]string{"AWS.x": "c"}},
	} {
		s.refused(name, s.Notifier.Publish(s.ctx, notice))
	}
	s.equal("notices after refusals", s.Notices(), []platform.Notice{})
}

func secretsAreVersioned(s suite) {
	id := ownName("team/spot-token")
	read := func() platform.Secret {
		secret, err := s.Secrets.Get(s.ctx, id)
		s.must(err)
		return secret
	}
	s.failsWith("get before set", errorOf(s.Secrets.Get(s.ctx, id)), platform.ErrNotFound)
	s.SetSecret(id, " first\nvalue 🚀 ")
	first := read()
	s.equal("value", first.Value, " first\nvalue 🚀 ")
	s.equal("a second read", read(), first)
	s.SetSecret(id, "second")
	if second := read(); second.Value != "second" || second.VersionID == "" || second.VersionID == first.VersionID {
		s.Errorf("got %+v after %+v", second, first)
	}
}

func endedContextStopsCalls(s suite) {
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	for name, err := range map[string]error{
		"Bucket.Get":        errorOf(s.Bucket.Get(ctx, "specs/a", 1)),
		"Bucket.Put":        errorOf(s.Bucket.Put(ctx, "specs/a", nil)),
		"Bucket.Delete":     s.Bucket.Delete(ctx, "specs/a"),
		"Bucket.List":       errorOf(s.Bucket.List(ctx, "")),
		"Blobs.Put":         errorOf(s.Blobs.Put(ctx, nil)),
		"Blobs.Get":         errorOf(s.Blobs.Get(ctx, platform.Address(nil))),
		"Blobs.List":        errorOf(s.Blobs.List(ctx, "", 1)),
		"Blobs.Remove":      s.Blobs.Remove(ctx, platform.BlobVersion{Address: platform.Address(nil), ID: "1"}),
		"Store.Get":         errorOf(s.Store.Get(ctx, key("a"))),
		"Store.List":        errorOf(s.Store.List(ctx, platform.Range{Partition: partition})),
		"Store.Write":       s.Store.Write(ctx, put("a", "x")),
		"Queue.Send":        s.Queue.Send(ctx, "x", 0),
		"Queue.Receive":     errorOf(s.Queue.Receive(ctx, 1, time.Second)),
		"Queue.Acknowledge": s.Queue.Acknowledge(ctx, platform.Message{Receipt: "00"}),
		"Notifier.Publish":  s.Notifier.Publish(ctx, platform.Notice{Body: "x"}),
		"LookUps.Read":      errorOf(s.LookUps.Read(ctx, platform.LookUp{Source: platform.Parameter, Name: "a"})),
		"Secrets.Get":       errorOf(s.Secrets.Get(ctx, "a")),
	} {
		s.failsWith(name, err, context.Canceled)
	}
	s.equal("item", s.data(key("a")), "")
}
