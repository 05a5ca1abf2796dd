package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
)

// Terminal is a command's surroundings. Results go to Out, and what is said about them to Err.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
}

// System returns the process's own terminal.
func System() *Terminal {
	return &Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
}

// Say writes a line of the result.
func (t *Terminal) Say(format string, args ...any) {
	_, _ = fmt.Fprintln(t.Out, Plain(fmt.Sprintf(format, args...)))
}

// Warn writes a line that is not part of the result.
func (t *Terminal) Warn(format string, args ...any) {
	_, _ = fmt.Fprintln(t.Err, Plain(fmt.Sprintf(format, args...)))
}

// JSON writes the result as indented JSON.
func (t *Terminal) JSON(value any) error {
	data, err := json.Marshal(value, jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintf(t.Out, "%s\n", data)
	}
	return err
}

// Table writes rows in columns. The first row is the heading.
func (t *Terminal) Table(rows [][]string) error {
	table := tabwriter.NewWriter(t.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Plain(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// Plain spells out line breaks, control codes and invisible characters, so that somebody else's text
// cannot pass for another line or redraw the terminal.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return plain.String()
}

// Explain returns an error whose text lists the details of a fault, as that of a Problem does.
func Explain(err error) error {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return &Problem{Code: f.Code, Detail: f.Message, Errors: f.Details}
	}
	return err
}

func explain(message string, details []fault.Detail) string {
	lines := []string{Plain(message)}
	for _, detail := range details {
		lines = append(lines, "  "+Plain(config.Describe(detail)))
	}
	// A summary that only repeats the first detail is left out.
	if len(details) == 1 && strings.HasSuffix(message, details[0].Message) {
		return Plain(config.Describe(details[0]))
	}
	if len(details) > 1 && strings.HasPrefix(message, config.Describe(details[0])) {
		lines[0] = "nothing was changed:"
	}
	return strings.Join(lines, "\n")
}
