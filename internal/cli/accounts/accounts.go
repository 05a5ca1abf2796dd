// Package accounts is the commands for passwords, keys and personal tokens.
//
// What a command makes is alone on standard output, and a password is only ever read from standard input.
package accounts

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/holdpoint/holdpoint/internal/account"
	"github.com/holdpoint/holdpoint/internal/cli"
	"github.com/holdpoint/holdpoint/policy"
)

// maxLine is past the longest password, so that the server can say what the limit is.
const maxLine = 4096

// Commands is embedded in the program's own.
type Commands struct {
	User struct {
		SetPassword setPassword `cmd:"" help:"Set a user's password from standard input. Takes the data directory."`
		Link        link        `cmd:"" help:"Print a one-time link with which a user chooses a password. Takes the data directory."`
	} `cmd:"" help:"Give users a way to sign in."`
	Key struct {
		Create createKey `cmd:"" help:"Make a key and print it."`
		List   listKeys  `cmd:"" help:"List keys."`
		Rotate rotateKey `cmd:"" help:"Give a key a new secret and print it. The old one stops working."`
		Revoke revokeKey `cmd:"" help:"Revoke a key."`
	} `cmd:"" help:"Manage the keys that agents hold."`
	Token struct {
		Create createToken `cmd:"" help:"Make a personal token and print it."`
		List   listTokens  `cmd:"" help:"List personal tokens."`
		Revoke revokeToken `cmd:"" help:"Revoke a personal token."`
	} `cmd:"" help:"Manage the personal tokens that people's scripts hold."`
}

// mint posts a request and prints the secret, or the link, in its answer.
func mint(ctx context.Context, t *cli.Terminal, to *cli.Connection, path string, in any) error {
	var made struct {
		Secret string `json:"secret"`
		URL    string `json:"url"`

		Mailed      bool   `json:"mailed"`
		MailProblem string `json:"mail_problem"`
	}
	err := to.Do(ctx, http.MethodPost, path, in, &made)
	if err == nil {
		t.Say("%s", cmp.Or(made.Secret, made.URL))
	}
	if made.Mailed {
		t.Warn("The link was also mailed to the user.")
	} else if made.MailProblem != "" {
		t.Warn("The link was not mailed: %s.", made.MailProblem)
	}
	return err
}

// Listing is the flags of a list.
type Listing struct {
	User string `placeholder:"EMAIL" help:"Only this user's."`
	JSON bool   `help:"Print JSON."`
	cli.Connection
}

func list[T any](ctx context.Context, t *cli.Terminal, l *Listing, path string, heading []string, row func(T) ([]string, account.Lifetime)) error {
	items, err := cli.List[T](ctx, &l.Connection, path+"?user="+url.QueryEscape(l.User))
	if err != nil {
		return err
	}
	if l.JSON {
		return t.JSON(items)
	}
	rows := [][]string{append(heading, "STATUS", "LAST USED", "EXPIRES")}
	for _, item := range items {
		cells, life := row(item)
		rows = append(rows, append(cells, string(life.Status), when(life.LastUsedAt), when(life.ExpiresAt)))
	}
	return t.Table(rows)
}

func when(at *time.Time) string {
	if at == nil {
		return "never"
	}
	return at.Local().Format("2006-01-02 15:04")
}

func expiry(after string) (*time.Time, error) {
	if after == "" {
		return nil, nil
	}
	lifetime, err := policy.ParseDuration(after)
	if err != nil {
		return nil, fmt.Errorf("--expires: %w", err)
	}
	return new(time.Now().Add(lifetime.Std())), nil
}

// readPassword reads the first line of standard input, without echo on a terminal.
func readPassword(t *cli.Terminal, prompt string) (password string, err error) {
	if in, ok := t.In.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		_, _ = fmt.Fprint(t.Err, prompt+": ")
		var typed []byte
		typed, err = term.ReadPassword(int(in.Fd()))
		password = string(typed)
		t.Warn("")
	} else if password, err = bufio.NewReader(io.LimitReader(t.In, maxLine)).ReadString('\n'); errors.Is(err, io.EOF) {
		err = nil
	}
	if password = strings.TrimRight(password, "\r\n"); password == "" && err == nil {
		return "", errors.New("give the password on standard input")
	}
	return password, err
}

type setPassword struct {
	Email string `arg:"" help:"The user's email address."`
	cli.Connection
}

func (c *setPassword) Run(ctx context.Context, t *cli.Terminal) error {
	password, err := readPassword(t, "New password")
	if err != nil {
		return err
	}
	if err := c.Do(ctx, http.MethodPut, cli.Path("v1", "users", c.Email, "password"), map[string]string{"password": password}, nil); err != nil {
		return err
	}
	t.Warn("The password of %s is set.", c.Email)
	return nil
}

type link struct {
	Email string `arg:"" help:"The user's email address."`
	cli.Connection
}

func (c *link) Run(ctx context.Context, t *cli.Terminal) error {
	return mint(ctx, t, &c.Connection, cli.Path("v1", "users", c.Email, "link"), nil)
}
