package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"

	"github.com/specdrop/specdrop/tests/rig"
)

var loggedUsage = regexp.MustCompile(`usage: (.+): (\d+) (\d+) (\d+)`)

// storage runs two tests at full size, since only a test has the virtual clock on which months pass in a minute.
func (b *bench) storage() {
	table("What is stored, with a collection each day", "After", "Items", "Blobs", "Bytes")
	for _, test := range []string{"TestStorageIsBoundedHoweverManyRevisionsThereAre", "TestStorageIsBoundedHoweverManySpecsWereDeleted"} {
		run := exec.CommandContext(context.Background(), "go", "test", "./tests/storage", "-v", "-run", test, "-revisions", "10000", "-specs", "1000")
		run.Dir = must(rig.ModuleRoot())
		output, err := run.CombinedOutput()
		usages := loggedUsage.FindAllStringSubmatch(string(output), -1)
		if err != nil || len(usages) == 0 {
			check(fmt.Errorf("%s gave no usage: %w\n%s", test, err, output))
		}
		for _, usage := range usages {
			row(usage[1], usage[2], usage[3], fmt.Sprintf("%d KB", must(strconv.Atoi(usage[4]))/1000))
		}
	}
}
