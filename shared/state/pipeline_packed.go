package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
)

// packedAbove is the size from which a pipeline is stored compressed. It changes at each look of a soak, and a head
// that outgrew its item would leave a blob behind every minute. Members are much alike, so hundreds then fit.
const packedAbove = inlineBytes / 2

// plainPipeline has Pipeline's fields without its methods.
type plainPipeline Pipeline

type packedPipeline struct {
	Gzip []byte `json:"gzip"`
}

func (p *Pipeline) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal((*plainPipeline)(p))
	if err != nil || len(data) <= packedAbove {
		return data, err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(data)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	return json.Marshal(packedPipeline{packed.Bytes()})
}

func (p *Pipeline) UnmarshalJSON(data []byte) error {
	either := struct {
		*plainPipeline
		packedPipeline
	}{plainPipeline: (*plainPipeline)(p)}
	if err := json.Unmarshal(data, &either); err != nil || either.Gzip == nil {
		return err
	}
	reader, err := gzip.NewReader(bytes.NewReader(either.Gzip))
	if err == nil {
		data, err = io.ReadAll(reader)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, either.plainPipeline)
}
