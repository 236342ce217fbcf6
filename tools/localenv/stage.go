package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/rig"
)

const (
	shopSpec      = "shop/web.yaml"
	serversSpec   = "team a/web+api.yaml"
	toolsPipeline = "tools/pipeline.yaml"
	samplePlanID  = "p-3f9a1c07d2"
)

// rollNews is a made-up id in the samples of a service's notifications, and the resource whose roll it stands for.
type rollNews struct {
	sampleID, spec, resource string
	// realID is nil for an id that the functions do not read.
	realID func(*state.Record) string
}

func objectID(r *state.Record) string { return r.ID }
func rollID(r *state.Record) string   { return r.Roll.ID }

// The first that an event holds counts.
var sampleRolls = []rollNews{
	{sampleID: "d-7K2M9QX4A", spec: serversSpec, resource: "release", realID: rollID},
	{sampleID: "7e989929-8095-4962-80b9-4fd06c60746b", spec: serversSpec, resource: "servers", realID: rollID},
	{sampleID: "i-0a11c0de00000d001", spec: serversSpec, resource: "servers"},
	{sampleID: "sig-0a11c0de", spec: shopSpec, resource: "fleet", realID: objectID},
	{sampleID: "o-0a11c0de", spec: "platform/nodes.yaml", resource: "cluster", realID: objectID},
}

// stage brings about what the event tells of, and returns it with real ids in place of the samples' own.
func (s *session) stage(ctx context.Context, function string, event []byte) ([]byte, error) {
	specs, err := s.seed(ctx)
	if err != nil {
		return nil, err
	}
	var parsed sample
	_ = json.Unmarshal(event, &parsed) // An event of another shape needs nothing, and is for the function to refuse.
	deleted, isPreview := parsed.deletedKeys(), bytes.Contains(event, []byte(`"`+layout.Previews))
	if function != "trigger" && parsed.Action == "" && len(deleted) == 0 && !isPreview {
		return event, nil
	}
	s.say("Apply its specs, so that the event has something to act on.")
	if err := s.apply(ctx, specs...); err != nil {
		return nil, err
	}
	for _, key := range deleted {
		s.say("Delete %s.", key)
		if err := s.Bucket.Delete(ctx, key); err != nil {
			return nil, err
		}
	}
	if bytes.Contains(event, []byte(samplePlanID)) {
		return s.stageApproval(ctx, event)
	}
	if bytes.Contains(event, []byte(toolsPipeline)) && bytes.Contains(event, []byte(command.Promote)) {
		return event, s.stageRelease(ctx)
	}
	if i := slices.IndexFunc(sampleRolls, func(n rollNews) bool { return bytes.Contains(event, []byte(n.sampleID)) }); i >= 0 {
		return s.stageRoll(ctx, event, sampleRolls[i])
	}
	return event, nil
}

// sample is as much of an event as staging needs.
type sample struct {
	Action     string
	Records    []events.S3EventRecord
	DetailType string `json:"detail-type"`
	Detail     struct{ Object struct{ Key string } }
}

func (e sample) deletedKeys() (keys []string) {
	if e.DetailType == "Object Deleted" {
		return []string{e.Detail.Object.Key}
	}
	for _, record := range e.Records {
		if strings.HasPrefix(record.EventName, "ObjectRemoved:") || strings.HasPrefix(record.EventName, "LifecycleExpiration:") {
			keys = append(keys, record.S3.Object.URLDecodedKey)
		}
	}
	return keys
}

// seed copies to the bucket what differs in events/bucket, and tells nobody. It names the specs there.
func (s *session) seed(ctx context.Context) (specs []string, err error) {
	root, err := rig.ModuleRoot()
	if err != nil {
		return nil, err
	}
	files := os.DirFS(filepath.Join(root, "events", "bucket"))
	err = fs.WalkDir(files, ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if name, ok := layout.SpecName(key); ok {
			specs = append(specs, name)
		}
		want, err := fs.ReadFile(files, key)
		if err != nil {
			return err
		}
		got, err := s.Bucket.Get(ctx, key, status.MaxBytes)
		if errors.Is(err, platform.ErrNotFound) || err == nil && !bytes.Equal(got.Body, want) {
			s.say("Put %s.", key)
			_, err = s.Bucket.Put(ctx, key, want)
		}
		return err
	})
	return specs, err
}

func (s *session) apply(ctx context.Context, specs ...string) error {
	for _, name := range specs {
		if err := wake.Send(ctx, s.Queue, wake.Up{Spec: name}, 0); err != nil {
			return err
		}
	}
	return s.settle(ctx)
}

func (s *session) stageApproval(ctx context.Context, event []byte) ([]byte, error) {
	if err := s.Bucket.Delete(ctx, layout.SpecKey(shopSpec)); err != nil {
		return nil, err
	}
	if err := s.apply(ctx, shopSpec); err != nil {
		return nil, err
	}
	waiting, err := readJSON[status.Status](ctx, s, layout.StatusKey(shopSpec))
	if err != nil {
		return nil, err
	}
	if waiting.Plan == nil {
		return nil, fmt.Errorf("deleting %s left no plan to approve: %s", shopSpec, waiting.Message)
	}
	s.say("Delete %s. Plan %s waits for approval, and stands in for %s.", layout.SpecKey(shopSpec), waiting.Plan.ID, samplePlanID)
	return bytes.ReplaceAll(event, []byte(samplePlanID), []byte(waiting.Plan.ID)), nil
}

// stageRelease gives `promote` a release that waits on its way. Its image is one that no stage has had.
func (s *session) stageRelease(ctx context.Context) error {
	image := fmt.Sprintf("ami-%017x", time.Now().UnixNano())
	set := command.Command{Action: command.Set, Spec: toolsPipeline, Values: map[string]json.RawMessage{"image": json.RawMessage(strconv.Quote(image))}}
	if _, err := intake.New(s.Platform).Submit(ctx, set, command.Operator); err != nil {
		return err
	}
	s.say("Start a release of %s in %s.", image, toolsPipeline)
	return s.settle(ctx)
}

// stageRoll leaves a roll in flight, since only then does a spec listen for news of it.
func (s *session) stageRoll(ctx context.Context, event []byte, news rollNews) ([]byte, error) {
	roll := command.Command{Action: command.Roll, Spec: news.spec, Resource: news.resource}
	if _, err := intake.New(s.Platform).Submit(ctx, roll, command.Operator); err != nil {
		return nil, err
	}
	var rolling *state.Record
	started, err := s.workUntil(ctx, func() (bool, error) {
		spec, err := state.New(s.Store, s.Blobs).Load(ctx, news.spec)
		if err != nil {
			return false, err
		}
		for _, record := range spec.RecordsOf(news.resource) {
			if record.Roll.InFlight() {
				rolling = record
			}
		}
		return rolling != nil, nil
	})
	if !started {
		return nil, errors.Join(fmt.Errorf("%s in %s did not roll", news.resource, news.spec), err, s.showResults(ctx))
	}
	s.say("Start a roll of %s in %s.", news.resource, news.spec)
	if news.realID == nil {
		return event, nil
	}
	return bytes.ReplaceAll(event, []byte(news.sampleID), []byte(news.realID(rolling))), nil
}
