package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/tests/rig"
)

var functions = []string{"upload", "trigger", "schedule", "worker", "chat"}

// lambda is sam or the emulator.
type lambda interface {
	invoke(ctx context.Context, function string, event []byte) (reply []byte, err error)
	close()
}

// session plays Lambda's event sources.
type session struct {
	platform.Platform
	env     environment
	lambda  lambda
	results platform.Queue
	out     io.Writer
	// woken are the specs that the worker has been invoked for.
	woken map[string]bool
	// answers are the keys at which it was to answer previews.
	answers []string
}

func invoke(ctx context.Context, dir, function, eventFile string) error {
	if !slices.Contains(functions, function) {
		return fmt.Errorf("FUNCTION is one of %s, not %q", strings.Join(functions, ", "), function)
	}
	event, err := os.ReadFile(eventFile)
	if err != nil {
		return fmt.Errorf("EVENT is a file, such as one in events/%s: %w", function, err)
	}
	if !json.Valid(event) {
		return fmt.Errorf("the event in %s is not JSON", eventFile)
	}
	env, err := running(dir)
	if err != nil {
		return err
	}
	s, err := newSession(env, os.Stdout)
	if err != nil {
		return err
	}
	defer s.lambda.close()
	return s.play(ctx, function, event)
}

func newSession(env environment, out io.Writer) (*session, error) {
	cfg := rig.ConfigFor(env.URL)
	services, err := aws.New(cfg, env.Settings)
	s := &session{Platform: services, env: env, results: aws.NewQueue(cfg, env.ResultsQueue), out: out, woken: map[string]bool{}}
	if env.ContainerURL != "" {
		s.lambda = &sam{env: env, built: map[string]bool{}}
	} else {
		s.lambda = &emulator{env: env, started: map[string]*rig.Function{}}
	}
	return s, err
}

func (s *session) play(ctx context.Context, function string, event []byte) error {
	if function != "chat" { // A result holds all that chat needs.
		s.heading("Seed the bucket")
		var err error
		if event, err = s.stage(ctx, function, event); err != nil {
			return err
		}
	}
	// What follows is about this event alone.
	s.woken, s.answers = map[string]bool{}, nil
	if _, err := rig.Drain(ctx, s.results); err != nil {
		return err
	}

	s.heading("Invoke " + function + " with " + s.env.runner())
	reply, err := s.call(ctx, function, event)
	if err != nil {
		return err
	}
	s.say("%s", reply)
	if function == "chat" {
		s.heading("Messages")
		return s.showChat(ctx)
	}

	s.heading("Run the worker to rest")
	if err := errors.Join(s.settle(ctx), s.showResults(ctx), s.showAnswers(ctx)); err != nil {
		return err
	}
	s.heading("Status")
	return s.showStatus(ctx)
}

func (s *session) call(ctx context.Context, function string, event []byte) ([]byte, error) {
	var batch events.SQSEvent
	if function == "worker" && json.Unmarshal(event, &batch) == nil {
		for _, record := range batch.Records {
			s.noteWakeUp(record.Body)
		}
	}
	reply, err := s.lambda.invoke(ctx, function, event)
	var response events.SQSEventResponse
	if err == nil && json.Unmarshal(reply, &response) == nil && len(response.BatchItemFailures) > 0 {
		err = fmt.Errorf("it replied %s", reply)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nIts log is %s", function, err, filepath.Join(s.env.Dir, function, "log"))
	}
	return reply, nil
}

func (s *session) noteWakeUp(body string) {
	up, _ := wake.Parse(body) // The worker tells of one that it cannot read.
	if preview, ok := layout.PreviewAt(up.Preview); ok {
		s.answers = append(s.answers, preview.AnswerKey())
	} else if up.Spec != "" {
		s.woken[up.Spec] = true
	}
}

// settle hands the worker its wake-ups until no spec is on its way anywhere.
func (s *session) settle(ctx context.Context) error {
	_, err := s.workUntil(ctx, func() (bool, error) { return false, nil })
	return err
}

// workUntil is settle, but it ends early once a batch has made reached hold.
func (s *session) workUntil(ctx context.Context, reached func() (bool, error)) (early bool, err error) {
	for {
		messages, err := s.Queue.Receive(ctx, 5, time.Second)
		if err != nil {
			return false, err
		}
		if len(messages) == 0 {
			if working, err := s.working(ctx); !working {
				return false, err
			}
			time.Sleep(200 * time.Millisecond)
			continue
		}
		if err := s.deliver(ctx, messages); err != nil {
			return false, err
		}
		if early, err := reached(); early || err != nil {
			return early, err
		}
	}
}

// working also asks after the woken specs, which are not known until they have something to save.
func (s *session) working(ctx context.Context) (bool, error) {
	observer := engine.New(engine.Options{Platform: s.Platform})
	known, err := observer.Specs(ctx)
	if err != nil {
		return false, err
	}
	return observer.Working(ctx, slices.AppendSeq(known, maps.Keys(s.woken)))
}

func (s *session) deliver(ctx context.Context, messages []platform.Message) error {
	var batch events.SQSEvent
	for _, m := range messages {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: m.ID, Body: m.Body, EventSource: "aws:sqs"})
	}
	event, err := json.Marshal(batch)
	if err == nil {
		_, err = s.call(ctx, "worker", event)
	}
	for i := 0; i < len(messages) && err == nil; i++ {
		err = s.Queue.Acknowledge(ctx, messages[i])
	}
	return err
}
