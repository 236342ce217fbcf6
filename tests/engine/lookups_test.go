package engine_test

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	latestImage = "{fn::invoke: {function: 'aws:ssm:getParameter', arguments: {name: /images/shop}, return: value}}"
	withToken   = "variables: {token: {fn::invoke: {function: 'aws:secretsmanager:getSecretVersion', arguments: {secretId: shop}, return: secretString}}}\n"
)

var syncing = command.Command{Action: command.Sync, Spec: web}

func TestLookUpsCarryOverUntilSync(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dropAndSettle(web, specOf(fleet("fleet", image(latestImage))))
		w.expect(web, status.Invalid, "/images/shop")
		w.services.SetParameter("/images/shop", "ami-1", false)
		w.sweep()
		w.services.SetParameter("/images/shop", "ami-2", false)
		w.apply(specOf(fleet("fleet", image(latestImage), edits{"description": "x"})))
		w.sweep()
		equal(w, "images", images(w.group()), []string{"ami-1"})
		w.send(syncing, status.Done, "revision 3")
		equal(w, "images", images(w.group()), []string{"ami-2"})

		w.send(rollingBack, status.Done, "")
		equal(w, "images with the earlier look-up", images(w.group()), []string{"ami-1"})
	})
}

// tap notes everything that is stored.
type tap struct {
	platform.Store
	mu   sync.Mutex
	seen strings.Builder
}

type tappedBlobs struct {
	platform.Blobs
	tap *tap
}

func (t *tap) note(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen.Write(data)
}

func (t *tap) Write(ctx context.Context, ops ...platform.Op) error {
	for _, op := range ops {
		t.note(op.Data)
	}
	return t.Store.Write(ctx, ops...)
}

func (b tappedBlobs) Put(ctx context.Context, data []byte) (string, error) {
	b.tap.note(data)
	return b.Blobs.Put(ctx, data)
}

func TestALookedUpSecretIsUsedButNeverKept(t *testing.T) {
	inWorld(t, func(w *world) {
		stored := &tap{Store: w.services.Store}
		w.services.Store, w.services.Blobs = stored, tappedBlobs{w.services.Blobs, stored}
		w.engine = w.newEngine()
		script := func(secret string) string { return base64.StdEncoding.EncodeToString([]byte("join --token " + secret)) }
		with := func(change edits) string {
			return withToken + specOf(fleet("fleet", edits{"userData": "join --token ${token}"}, change)) + "outputs: {data: '${fleet.userData}'}\n"
		}
		uses := func(secret string) {
			w.t.Helper()
			equal(w, "the group has "+secret, strings.Contains(string(w.group().Document), script(secret)), true)
		}

		w.services.SetSecret("shop", "first-s3cret")
		w.clouds.Inject(sandbox.Fault{Operation: "CreateGroup", Kind: sandbox.LostReply})
		w.apply(with(nil))
		uses("first-s3cret")
		w.services.SetSecret("shop", "second-s3cret")
		equal(w, "an unrelated edit", w.update(with(edits{"description": "x"})), `{"group":{"description":"x"}}`)
		w.sweep()
		equal(w, "drift", len(w.status(web).Resources["fleet"].Drift), 0)
		w.send(syncing, status.Done, "")
		w.expectWrites("UpdateGroup", "StartRoll")
		uses("second-s3cret")
		w.send(rollingBack, status.Done, "")
		uses("first-s3cret")
		w.apply(specOf(fleet("fleet")))
		equal(w, "user data is left", strings.Contains(string(w.group().Document), "userData"), false)

		object, err := w.services.Bucket.Get(w.t.Context(), layout.StatusKey(web), status.MaxBytes)
		w.must(err)
		all := stored.seen.String() + string(object.Body)
		for _, text := range []string{"s3cret", script("first-s3cret"), script("second-s3cret")} {
			equal(w, "stored or shown: "+text, strings.Contains(all, text), false)
		}
	})
}

func TestGetReadsAnObjectWithoutOwningIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dropAndSettle(other, specOf(fleet("base", image("ami-base"))))
		get := "  base: {type: 'spotinst:aws:Elastigroup', get: {id: sig-00000001, state: {region: eu-west-1}}}\n"
		s := w.apply(specOf(get, fleet("fleet", image("${base.imageId}"))))
		equal(w, "images", w.imagesOf("fleet"), []string{"ami-base"})
		equal(w, "base", s.Resources["base"].ID+" "+string(s.Resources["base"].Phase), "sig-00000001 ready")

		w.dropAndSettle(web, specOf(fleet("fleet", image("ami-base"))))
		w.expect(web, status.Ready, "")
		w.expectWrites()
		w.byHand(http.MethodDelete, "/sig-00000001", "")
		w.dropAndSettle(web, specOf(get, fleet("fleet", image("ami-base"))))
		w.expect(web, status.Failed, "to get")
	})
}

type flakyLookUps struct {
	platform.LookUps
	down bool
}

func (f *flakyLookUps) Read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	if f.down {
		return platform.Found{}, errors.New("no route to the service")
	}
	return f.LookUps.Read(ctx, l)
}

func TestALookUpThatIsDownHoldsUpOnlyWhatNeedsIt(t *testing.T) {
	inWorld(t, func(w *world) {
		service := &flakyLookUps{LookUps: w.services.LookUps, down: true}
		w.services.LookUps = service
		w.services.SetSecret("shop", "s3cret")
		w.engine = w.newEngine()
		w.apply(specOf(fleet("fleet")))
		w.drop(web, withToken+specOf(fleet("fleet", edits{"userData": "join ${token}"})))
		w.send(scale("fleet", command.Command{Desired: new(9)}), status.Done, "desired 9")
		equal(w, "reason", w.expect(web, status.Waiting, "no route").Reason, status.ForLookUp)

		service.down = false
		w.run(90 * time.Second)
		service.down = true // In the middle of the roll.
		w.run(10 * time.Minute)
		equal(w, "the roll", w.expect(web, status.Applying, "no route").Resources["fleet"].Roll.Percent, 100)
		service.down = false
		w.settle()
		w.expect(web, status.Ready, "")
	})
}

func TestASecretStaysHiddenInAScaleFailureAndBehindIgnoreChanges(t *testing.T) {
	for _, value := range []string{"{fn::secret: s3cret-value}", "'${token}'"} {
		inWorld(t, func(w *world) {
			const outputs = "outputs: {said: '${fleet.description}'}\n"
			w.services.SetSecret("shop", "s3cret-value")
			w.apply(withToken + specOf(fleet("fleet", edits{"description": value})) + outputs)
			w.clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.Refuse, Message: "bad s3cret-value"})
			w.send(scale("fleet", command.Command{Desired: new(9)}), status.Unsuccessful, "bad [secret]")
			s := w.apply(specOf(fleet("fleet", options("ignoreChanges: [description]"), edits{"description": "plain"})) + outputs)
			equal(w, "output", s.Outputs.Text("said"), "plain")
		})
	}
}
