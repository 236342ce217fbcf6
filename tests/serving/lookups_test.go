package serving_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const newestImage = `variables:
  newest: {fn::invoke: {function: "aws:ec2:getAmi", arguments: {owners: [self], mostRecent: true, filters: [{name: name, values: ["web-*"]}]}, return: id}}`

// onNewestImage is the shop, with an image from a look-up.
func (s shop) onNewestImage() string {
	s.More = newestImage
	return strings.Replace(s.String(), `"${image}"`, `"${newest}"`, 1)
}

func TestALookUpIsRepeatedInTheMiddleOfABlueGreenSwitch(t *testing.T) {
	for name, refusals := range map[string]int{"answered": 0, "refused at first": 3} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				images := w.Clouds.EC2("eu-west-1")
				first := images.AddImage(ec2.Image{Name: "web-1"})
				w.Apply(shop{Release: "1", BlueGreen: "TERMINATE"}.onNewestImage())
				w.Wait(time.Minute)
				second := images.AddImage(ec2.Image{Name: "web-2"})
				w.Drop(web, shop{Release: "2", BlueGreen: "TERMINATE"}.onNewestImage())
				w.Wait(12 * time.Second)
				expect.Same(w.T, "groups during the switch", 2, len(w.Clouds.AutoScaling().Groups()))

				w.AnswerNext("DescribeImages", refusals, enginetest.Forbidden)
				w.Submit(scaleTo(5))
				w.Submit(command.Command{Action: command.Sync})
				w.Wait(30 * time.Minute)
				w.Settle()
				w.Expect(web, status.Ready, "")
				w.expectFleets("5 " + second + " 2")

				w.Do(command.Command{Action: command.Rollback, To: 1})
				w.Sweep()
				w.expectFleets("5 " + first + " 1")
			})
		})
	}
}
