package store

import (
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// IsDuplicate reports whether err is a unique constraint's refusal.
func IsDuplicate(err error) bool { return sqlState(err) == "23505" }

// IsBadText reports whether PostgreSQL refused a value for holding a NUL or not being UTF-8.
func IsBadText(err error) bool { return sqlState(err) == "22021" }

// IsUnreachable reports whether err is a lost or refused connection, or a server that is stopping or starting.
func IsUnreachable(err error) bool {
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[*net.OpError](err)
	return refused || cut || errors.Is(err, io.ErrUnexpectedEOF) || strings.HasPrefix(sqlState(err), "57P")
}
