package spot

import (
	"strconv"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

var capacityUnits = []string{"instance", "weight"}

type capacity struct {
	Minimum int    `json:"minimum"`
	Maximum int    `json:"maximum"`
	Target  int    `json:"target"`
	Unit    string `json:"unit"`
}

type weight struct {
	InstanceType     string `json:"instanceType"`
	WeightedCapacity int    `json:"weightedCapacity"`
}

// instances is how many instances of one type meet the target.
func (c capacity) instances(instanceType string, weights []weight) int {
	for _, w := range weights {
		if c.Unit == "weight" && w.InstanceType == instanceType && w.WeightedCapacity > 0 {
			return divideUp(c.Target, w.WeightedCapacity)
		}
	}
	return c.Target
}

func (c capacity) clamp(target int) int { return min(max(target, c.Minimum), c.Maximum) }

// sizesInOrder checks those of a capacity's three sizes that are set.
func sizesInOrder(path string) rule {
	minimum, target, maximum := path+".minimum", path+".target", path+".maximum"
	reachesTarget := func(root string, content fields) *apiError {
		least, _ := content.number(target)
		return atLeast(maximum, float64(least))(root, content)
	}
	return all(atLeast(minimum, 0), notAbove(minimum, target), atLeast(target, 0), reachesTarget, notAbove(minimum, maximum))
}

// sizes returns what an autoscaler works with. With no maximum, the target cannot grow.
func (k *kind) sizes(r *resource) capacity {
	content := fieldsOf(r.Document)
	var size capacity
	size.Minimum, _ = content.number(k.capacity + ".minimum")
	size.Target, _ = content.number(k.capacity + ".target")
	size.Maximum, _ = content.number(k.capacity + ".maximum")
	size.Maximum = max(size.Maximum, size.Target)
	return size
}

// defaultTarget starts a resource that names no target at its minimum.
func (k *kind) defaultTarget(content fields) document {
	if minimum, isSet := content.number(k.capacity + ".minimum"); isSet {
		return numberPatch(k.capacity+".target", minimum)
	}
	return document(`{}`)
}

func (k *kind) setTarget(tx *core.Tx, r *resource, target int) *apiError {
	if k.capacity == "" || !fieldsOf(r.Document).has(k.capacity) {
		return refuse("CANT_SCALE", "%s %s has no capacity to scale", k.name, r.ID)
	}
	return k.patch(tx, r, numberPatch(k.capacity+".target", target))
}

// count reads a query parameter that must be a whole number.
func (c *call) count(name string, least int) (int, *apiError) {
	number, err := strconv.ParseInt(c.Query.Get(name), 10, 32)
	if err != nil || int(number) < least {
		return 0, invalid("query:"+name, "must be an integer of at least %d", least)
	}
	return int(number), nil
}

// scale moves the target up (1) or down (-1) by the call's adjustment, as far as the bounds allow.
func scale(c *call, r *resource, direction int) *apiError {
	adjustment, refused := c.count("adjustment", 1)
	if refused != nil {
		return refused
	}
	size := c.kind.sizes(r)
	return c.kind.setTarget(c.tx, r, size.clamp(size.Target+direction*adjustment))
}
