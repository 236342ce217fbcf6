package resource

import (
	"context"

	"github.com/google/uuid"
)

type writeIDKey struct{}

func WithWriteID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, writeIDKey{}, id)
}

// WriteID is a UUID for APIs that take a request id. The engine keeps it the same
// while it repeats one create, update or delete, and changes it for the next.
func WriteID(ctx context.Context) string {
	if id, ok := ctx.Value(writeIDKey{}).(string); ok {
		return id
	}
	return uuid.NewString()
}
