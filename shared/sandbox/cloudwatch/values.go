package cloudwatch

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/aws/smithy-go/encoding/cbor"
)

// readInto fills each of the targets from a request, as from JSON. A member that a struct lacks is an error.
func readInto(body []byte, targets ...any) error {
	decoded, err := cbor.Decode(body)
	if _, isMap := decoded.(cbor.Map); err != nil || !isMap {
		return errors.New("the request is not a CBOR map")
	}
	text, err := json.Marshal(fromCBOR(decoded))
	for i := 0; i < len(targets) && err == nil; i++ {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(targets[i])
	}
	return err
}

func fromCBOR(value cbor.Value) any {
	switch v := value.(type) {
	case cbor.Map:
		members := map[string]any{}
		for name, member := range v {
			members[name] = fromCBOR(member)
		}
		return members
	case cbor.List:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = fromCBOR(item)
		}
		return items
	case cbor.Float32:
		return float64(v)
	case cbor.NegInt:
		return -float64(v)
	case cbor.String, cbor.Bool, cbor.Uint, cbor.Float64:
		return v
	}
	return nil
}

// toCBOR takes a member of an alarm as decoded JSON. Threshold is the only number that is not a count.
func toCBOR(name string, value any) cbor.Value {
	switch v := value.(type) {
	case map[string]any:
		members := cbor.Map{}
		for name, member := range v {
			members[name] = toCBOR(name, member)
		}
		return members
	case []any:
		items := make(cbor.List, len(v))
		for i, item := range v {
			items[i] = toCBOR(name, item)
		}
		return items
	case string:
		return cbor.String(v)
	case bool:
		return cbor.Bool(v)
	case float64:
		if name == "Threshold" {
			return cbor.Float64(v)
		}
		return cbor.Uint(v)
	}
	return &cbor.Nil{}
}
