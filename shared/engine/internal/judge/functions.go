package judge

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

// againPatience is how long a function may answer "again" before a person is told.
const againPatience = 15 * time.Minute

// Ask calls, side by side, the functions of those results that are due, and updates them. The results are what Results gave.
// about is the question without what differs from check to check, and redact takes secrets out of what comes back.
// It gives an error only for calls that were held back, and so have told nothing.
func (r Run) Ask(ctx context.Context, client *cloud.Client, results []status.Check, about resource.Question, redact func(string) string) error {
	answers, errs := make([]*resource.Answer, len(results)), make([]error, len(results))
	cloud.SideBySide(results, func(i int, result status.Check) {
		if result.Function == "" || !r.Due(result) {
			return
		}
		question := about
		question.ID, question.Check, question.When = result.ID, result.Name, result.When
		answer, err := client.Ask(ctx, r.Place, result.Function, question)
		if _, held := cloud.HeldBack(err); held {
			errs[i] = err
			return
		}
		if err != nil {
			answer = resource.Answer{Message: "the function " + result.Function + " gave no verdict: " + err.Error()}
		}
		answers[i] = &answer
	})
	for i, answer := range answers {
		if answer != nil {
			answer.Message = text.Shorten(redact(answer.Message), maxMessageBytes)
			noteAnswer(&results[i], *answer)
		}
	}
	return errors.Join(errs...)
}

func noteAnswer(result *status.Check, answer resource.Answer) {
	againSince := result.AgainSince
	result.At, result.AgainSince, result.Message = time.Now(), time.Time{}, answer.Message
	switch answer.Verdict {
	case resource.AnswerPass:
		result.Verdict = status.Pass
	case resource.AnswerFail:
		result.Verdict = status.Fail
	case resource.AnswerAgain:
		result.AgainSince = cmp.Or(againSince, result.At)
		result.Message = strings.TrimSuffix("the function "+result.Function+" is still at work: "+answer.Message, ": ")
	}
}

// Stuck reports whether a check that is not known may need a person. One that is too early to judge does not,
// and nor does a function that has not been at work for long.
func Stuck(result status.Check) bool {
	atWork := !result.AgainSince.IsZero() && time.Since(result.AgainSince) < againPatience
	return result.Verdict == status.NotKnown && !result.At.IsZero() && !atWork
}
