package auth

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

type (
	callerKey  struct{}
	personKey  struct{}
	requestKey struct{}
)

// CallerOf returns the agent behind a request that the guard let in, or nil. A *gin.Context will do for ctx.
func CallerOf(ctx context.Context) *snapshot.Caller { return value[*snapshot.Caller](ctx, callerKey{}) }

// PersonOf returns the person behind a request that the guard let in, or nil. A *gin.Context will do for ctx.
func PersonOf(ctx context.Context) *identity.Person { return value[*identity.Person](ctx, personKey{}) }

// RequestOf returns the Gin request behind an operation from Register, for its cookies and network address.
// It is valid only until the handler returns.
func RequestOf(ctx context.Context) *gin.Context { return value[*gin.Context](ctx, requestKey{}) }

func value[T any](ctx context.Context, key any) T {
	if c, ok := ctx.(*gin.Context); ok {
		ctx = c.Request.Context()
	}
	found, _ := ctx.Value(key).(T)
	return found
}

func attach(c *gin.Context, key, value any) {
	c.Request = c.Request.WithContext(context.WithValue(c.Request.Context(), key, value))
}
