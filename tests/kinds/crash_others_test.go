package kinds_test

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func rowOf(key string) row {
	return rows[slices.IndexFunc(rows, func(r row) bool { return r.key == key })]
}

// specWith is a row's spec with more properties.
func specWith(key, properties string) string {
	r := rowOf(key)
	r.properties += ", " + properties
	return r.spec(oldImage)
}

// awaited makes an Elastigroup's create last until its instances run. Otherwise whether they do at the end depends on what else is under way.
func awaited(group entry) entry {
	group.properties += ", waitForCapacity: 2"
	return group
}

var (
	threeClouds = specOf(oldImage, []entry{app, group, awaited(rowOf("web").entry), rowOf("storage").entry}, declared)
	twoFleets   = specOf(oldImage, []entry{template, fleet, rowOf("web").entry}, declared)
	managed     = rowOf("box").spec(oldImage)
	paused      = strings.Replace(managed, "type: recycle", "type: pause", 1)
)

const (
	nothing = "resources: {}"
	halting = "policy: {approval: never, onFailure: halt}\n"
)

func failing(before, after string) scenario {
	return editing(halting+before, halting+after, status.Failed)
}

func resending(operation string, s scenario) scenario {
	s.resends = operation
	return s
}

func bucketOf(class string) string {
	return strings.Replace(rowOf("storage").spec(oldImage), "bucket}", "bucket, properties: {storageClass: "+class+"}}", 1)
}

func terraform(tier string) string {
	return strings.Replace(rowOf("network").spec(oldImage), "premium", tier, 1)
}

func blueGreen(build string) string {
	return copyingSpec(build, "actionOnTimeout: CONTINUE_DEPLOYMENT", policy)
}

func deleteFile(w *world) {
	expect.NoError(w.T, w.Services.Bucket.Delete(w.T.Context(), layout.SpecKey(w.Spec)))
	w.Wake(w.Spec)
}

// breakImageByHand does what a Beanstalk environment's maintenance is for, badly.
func breakImageByHand(w *world) {
	url := "http://127.0.0.1/aws/ec2/group/" + w.Clouds.Spot().Groups()[0].ID + "?accountId=act-00000000"
	body := strings.NewReader(`{"group": {"compute": {"launchSpecification": {"imageId": "ami-unhealthy"}}}}`)
	request, err := http.NewRequestWithContext(w.T.Context(), http.MethodPut, url, body)
	expect.NoError(w.T, err)
	request.Header.Set("Authorization", "Bearer by-hand")
	response, err := w.Client().Do(request)
	expect.NoError(w.T, err)
	expect.NoError(w.T, response.Body.Close())
	expect.Equivalent(w.T, "Spot's answer", http.StatusOK, response.StatusCode)
}

func inTurn(steps ...func(*world)) func(*world) {
	return func(w *world) {
		for _, step := range steps {
			step(w)
		}
	}
}

func rollingBackMidRoll(key string) scenario {
	r := rowOf(key)
	return scenario{
		prepare: inTurn(applying(r.spec(oldImage)), func(w *world) { w.Drop(w.Spec, r.spec(newImage)); w.Wait(time.Millisecond) }),
		ask:     commanding(command.Command{Action: command.Rollback}), ends: status.RolledBack, racing: true,
	}
}

// otherScenarios are about several resources at once, or about what only one kind does.
var otherScenarios = map[string]scenario{
	"first upload, to three clouds": {prepare: applying(), ask: func(w *world) { w.Drop(w.Spec, threeClouds) }, ends: status.Ready},
	"deleted file, until it waits":  {prepare: applying(threeClouds), ask: deleteFile, ends: status.Waiting, sparesClouds: true},
	"deleted file, once approved": {
		prepare: inTurn(applying(threeClouds), deleteFile, (*world).Settle), ends: status.Deleted,
		ask: func(w *world) {
			commanding(command.Command{Action: command.Approve, Plan: w.Status(w.Spec).Plan.ID})(w)
		},
	},
	"renamed file": {
		prepare: applying(threeClouds), ends: status.Ready, sparesClouds: true,
		ask: inTurn(deleteFile, func(w *world) { w.Spec = "renamed.yaml"; w.Drop(w.Spec, threeClouds) }),
	},
	"scale of two fleets": {
		prepare: applying(twoFleets), ask: commanding(command.Command{Action: command.Scale, Resource: "*", By: new(2)}), ends: status.Ready,
	},
	"hold of two fleets, against a schedule": {
		prepare: applying(twoFleets), ends: status.Ready,
		ask: func(w *world) {
			due := time.Now().Add(10 * time.Minute).UTC().Format(time.RFC3339)
			w.Drop(w.Spec, twoFleets+"schedules: {grow: {at: '"+due+"', action: scale, resource: '*', by: 1}}")
			w.Work(0)
			commanding(command.Command{Action: command.Scale, Resource: "*", By: new(2), Until: time.Now().Add(20 * time.Minute)})(w)
		},
	},
	"trigger": {
		prepare: applying(twoFleets + "triggers: {busy: {alarm: backlog, cooldown: 5m, action: scale, resource: web, by: 2}}"), ends: status.Ready,
		ask: func(w *world) {
			_, err := w.Intake().Deliver(w.T.Context(), intake.Message{ID: "m1", Alarm: "backlog", State: "ALARM", Message: []byte("{}")})
			expect.NoError(w.T, err)
		},
	},

	"blue-green deployment to a copy": editing(blueGreen("v1"), blueGreen("v2"), status.Ready),
	"blue-green traffic on continue": {
		prepare: func(w *world) {
			w.DropAndSettle(w.Spec, copyingSpec("v1", "actionOnTimeout: STOP_DEPLOYMENT, waitTimeInMinutes: 120"))
		},
		ask: commanding(command.Command{Action: command.Continue}), ends: status.Ready,
	},
	"rollback during an instance refresh": rollingBackMidRoll("fleet"),
	"rollback during an Elastigroup roll": rollingBackMidRoll("web"),
	"rollback during an Ocean roll":       rollingBackMidRoll("cluster"),
	"rollback during a deployment":        rollingBackMidRoll("release"),

	"failed create of a Google deployment":      failing(nothing, bucketOf("unhealthy")),
	"failed update of a Google deployment":      resending("update", failing(bucketOf("STANDARD"), bucketOf("unhealthy"))),
	"failed create of a Terraform deployment":   failing(nothing, terraform("unhealthy")),
	"failed update of a Terraform deployment":   resending("deployments.patch", failing(terraform("premium"), terraform("unhealthy"))),
	"failed create of an instance":              failing(nothing, running("ami-unhealthy", managed)),
	"failed create of an EMR cluster":           failing(nothing, specWith("etl", "customAmiId: ami-unhealthy")),
	"failed wait for an Elastigroup's capacity": failing(nothing, running("ami-unhealthy", specWith("web", "waitForCapacity: 2, waitForCapacityTimeout: 3"))),

	"instance stopped": {prepare: applying(managed), ask: commanding(command.Command{Action: command.Stop, Resource: "box"}), ends: status.Ready},
	"instance started": {
		prepare: inTurn(applying(managed), commanding(command.Command{Action: command.Stop, Resource: "box"}), (*world).Settle),
		ask:     commanding(command.Command{Action: command.Start, Resource: "box"}), ends: status.Ready,
	},
	"instance created paused":          {prepare: applying(), ask: func(w *world) { w.Drop(w.Spec, paused) }, ends: status.Ready},
	"instance paused with a new image": editing(managed, running(newImage, paused), status.Ready),
	"Beanstalk created in maintenance": {prepare: applying(), ask: func(w *world) { w.Drop(w.Spec, specWith("portal", "maintenance: START")) }, ends: status.Ready},
	"Beanstalk maintenance ended":      editing(specWith("portal", "maintenance: START"), specWith("portal", "maintenance: END"), status.Ready),
	"Beanstalk maintenance ended with a roll that fails": {
		prepare: inTurn(applying(halting+specWith("portal", "maintenance: START")), breakImageByHand),
		ask:     func(w *world) { w.Drop(w.Spec, halting+specWith("portal", "maintenance: END")) }, ends: status.Failed,
	},
	"Terraform inputs changed": editing(withoutApproval+terraform("premium"), withoutApproval+terraform("standard"), status.Ready),
	"Google preview applied":   editing(specWith("storage", "preview: true"), specWith("storage", "preview: false"), status.Ready),
}
