package cli_test

import (
	"testing"
	"time"
)

const fleetSpec = `config: {image: {default: ami-1}, size: {default: 2}}
resources:
  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      {name: fleet, region: eu-west-1, product: Linux/UNIX, imageId: "${image}", instanceTypesOndemand: t3.small,
       instanceTypesSpots: [t3.small], securityGroups: [sg-1], subnetIds: [subnet-1], orientation: balanced,
       fallbackToOndemand: true, spotPercentage: 100, minSize: 0, desiredCapacity: "${size}", maxSize: 9,
       updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}}
schedules:
  night: {cron: "0 20 * * *", action: scale, resource: fleet, desired: 0}
triggers:
  busy: {alarm: backlog, action: scale, resource: fleet, by: 3}
  baked: {topic: images, action: set, values: {image: "${message.id}"}}
`

func withFleet(t *testing.T, test func(*folder)) {
	t.Helper()
	inFolder(t, func(f *folder) {
		f.write("web.yaml", fleetSpec)
		f.apply().exits(0)
		test(f)
	})
}

func TestScaleKeepsAZeroApartFromAFlagLeftOut(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.run("scale", "web.yaml", "fleet", "--by", "3", "--wait").exits(0).prints("fleet: min 0, desired 5, max 9")
		f.run("scale", "*.yaml", "*", "--max", "0", "--wait").exits(0).prints("fleet: min 0, desired 0, max 0")
		f.run("scale", "web.yaml", "fleet", "--reset", "--wait").exits(0).prints("fleet: min 0, desired 2, max 9")
		f.run("scale", "web.yaml", "flet", "--by-percent", "-50", "--wait").exits(1).prints(`did you mean "fleet"`)
		f.run("scale", "web.yaml", "fleet").exits(2)
		f.run("scale", "web.yaml", "fleet", "--by", "1", "--min", "1").exits(2)
	})
}

func TestSetFollowsItsRevisionToItsEnd(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.run("set", "web.yaml", "image=ami-2", "size:=4", "--wait").exits(0).prints("revision 2: ready")
		f.run("status", "web.yaml").exits(0).prints("Values from set: image, size")
		f.run("set", "web.yaml", "image=ami-unhealthy", "--id", "build-9", "--wait").exits(1).prints("revision 3: rolledBack")
		f.run("history", "web.yaml").exits(0).prints("from the command build-9", `imageId: "ami-2" -> "ami-unhealthy"`)
		f.run("history", "web.yaml", "--limit", "2").exits(0).prints("--before")
		f.run("set", "web.yaml", "image").exits(2)
	})
}

func TestARollbackThatWasAskedForIsASuccess(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.run("rollback", "web.yaml", "--wait").exits(1).prints("no revision before 1")
		f.run("set", "web.yaml", "image=ami-2", "--wait").exits(0)
		f.run("rollback", "web.yaml", "--reason", "it leaks", "--wait").exits(0).prints(`because "it leaks"`, "revision 1 is restored")
		f.run("status", "web.yaml").exits(1).prints("In force is revision 1: ready")
		f.run("retry", "web.yaml", "--wait").exits(0).prints("revision 2: ready")
	})
}

func TestAWaitThatANewerRevisionOvertakesExitsWith4(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.watch()
		f.run("roll", "web.yaml", "fleet").exits(0)
		time.Sleep(500 * time.Millisecond)
		ended := make(chan result)
		go func() { ended <- f.run("set", "web.yaml", "image=ami-2", "--wait") }()
		time.Sleep(500 * time.Millisecond)
		f.run("set", "web.yaml", "image=ami-3").exits(0)
		(<-ended).exits(4).prints("superseded")
	})
}

func TestPauseAndSkipTakeATimeOrADuration(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.run("skip", "web.yaml", "night", "--until", "2000-01-05T00:00:00Z", "--wait").exits(0)
		f.run("pause", "web.yaml", "--until", "tomorrow").exits(2)
		f.run("pause", "web.yaml", "--until", "2h", "--wait").exits(0)
		f.run("set", "web.yaml", "image=ami-2", "--wait").exits(3).prints("waiting (paused)")
		f.run("resume", "web.yaml", "--wait").exits(0)
		f.run("status", "web.yaml").exits(0).prints("revision 2: ready")
	})
}

func TestSendPassesOtherMessagesToTriggers(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.stdin = `{"AlarmName": "backlog", "NewStateValue": "ALARM", "StateChangeTime": "2000-01-01T00:00:00.000+0000"}`
		f.run("send", "-").exits(0).prints("web.yaml: message recorded")
		f.stdin = `{"id": "ami-baked"}`
		f.run("send", "-").exits(0).prints("no spec takes it")
		f.run("send", "-", "--topic", "images").exits(0).prints("web.yaml: message recorded")
		f.apply().exits(0)
		f.run("history", "web.yaml").prints("scale done (trigger busy): fleet: min 0, desired 5", `"ami-1" -> "ami-baked"`)
	})
}
