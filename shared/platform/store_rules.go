package platform

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Validate refuses a key that DynamoDB would refuse or alter.
func (k Key) Validate() error {
	if err := validateText("partition key", k.Partition, MaxPartitionBytes); err != nil {
		return err
	}
	return validateText("sort key", k.Sort, MaxSortBytes)
}

func (k Key) String() string { return fmt.Sprintf("%q/%q", k.Partition, k.Sort) }

// Validate refuses a range that DynamoDB would refuse or alter.
func (r Range) Validate() error {
	if r.Limit < 0 {
		return fmt.Errorf("the limit of a listing is negative: %d", r.Limit)
	}
	for _, bound := range []string{r.Prefix, r.After} {
		if bound == "" {
			continue
		}
		if err := validateText("sort key", bound, MaxSortBytes); err != nil {
			return err
		}
	}
	return validateText("partition key", r.Partition, MaxPartitionBytes)
}

// Includes reports whether a sort key has the range's prefix and lies past its start.
func (r Range) Includes(sort string) bool {
	switch {
	case !strings.HasPrefix(sort, r.Prefix):
		return false
	case r.After == "":
		return true
	case r.Reverse:
		return sort < r.After
	default:
		return sort > r.After
	}
}

// Full reports whether a listing of count items has reached the limit.
func (r Range) Full(count int) bool { return r.Limit > 0 && count >= r.Limit }

// Holds tests the condition against an item's current data, nil if it is absent.
func (c Condition) Holds(current []byte) bool {
	return !c.Set || bytes.Equal(c.Data, current)
}

// ValidateWrite holds one Store.Write to the limits.
func ValidateWrite(ops []Op) error {
	if len(ops) > MaxOps {
		return fmt.Errorf("a write has %d operations; the limit is %d", len(ops), MaxOps)
	}
	seen := make(map[Key]bool, len(ops))
	total := 0
	for _, op := range ops {
		if err := op.validate(); err != nil {
			return err
		}
		if seen[op.Key] {
			return fmt.Errorf("item %s appears twice in one write", op.Key)
		}
		seen[op.Key] = true
		total += len(op.Data) + len(op.If.Data)
	}
	if total > MaxWriteBytes {
		return fmt.Errorf("a write is %w: %d bytes, and the limit is %d", ErrTooLarge, total, MaxWriteBytes)
	}
	return nil
}

func (op Op) validate() error {
	if err := op.Key.Validate(); err != nil {
		return err
	}
	switch size := max(len(op.Data), len(op.If.Data)); {
	case op.Action != Put && op.Action != Delete && op.Action != Check:
		return fmt.Errorf("item %s has the unknown action %d", op.Key, op.Action)
	case op.Action == Put && len(op.Data) == 0:
		return fmt.Errorf("item %s has no data", op.Key)
	case size > MaxItemBytes:
		return fmt.Errorf("item %s is %w: %d bytes, and the limit is %d", op.Key, ErrTooLarge, size, MaxItemBytes)
	}
	return nil
}

// validateText refuses invalid UTF-8 because AWS requests would carry it as
// U+FFFD, which makes different texts equal.
func validateText(what, text string, maxBytes int) error {
	switch {
	case text == "":
		return fmt.Errorf("the %s is empty", what)
	case len(text) > maxBytes:
		return fmt.Errorf("the %s %.40q... has %d bytes; the limit is %d", what, text, len(text), maxBytes)
	case !utf8.ValidString(text):
		return fmt.Errorf("the %s %.100q is not valid UTF-8", what, text)
	}
	return nil
}
