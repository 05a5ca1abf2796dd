package notify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	html "html/template"
	"net"
	address "net/mail"
	"net/textproto"
	"os"
	text "text/template"

	"github.com/wneessen/go-mail"
)

// MailConfig names the mail server. It is off when Host is empty.
type MailConfig struct {
	Host     string `placeholder:"HOST" help:"The mail server. Without one, no email is sent."`
	Port     int    `placeholder:"PORT" help:"Its port (default: 587, or 465 with --smtp-tls=implicit)."`
	TLS      string `name:"tls" enum:"starttls,implicit,none" default:"starttls" help:"How the connection is encrypted: starttls, implicit or none."`
	CAFile   string `name:"ca-file" placeholder:"FILE" help:"Certificates to trust in place of the system's."`
	Username string `placeholder:"NAME" help:"The account to sign in with."`
	Password string `placeholder:"SECRET" help:"Its password. Prefer the variable: other users can see a command line."`
	From     string `placeholder:"ADDRESS" help:"The sender, such as 'Holdpoint <holdpoint@example.com>'."`
}

// Mailer sends notes over SMTP. It never falls back from TLS to plain text.
type Mailer struct {
	host, from string
	options    []mail.Option
}

// NewMailer checks the settings, and returns nil if they name no server.
func NewMailer(c MailConfig) (*Mailer, error) {
	if c.Host == "" {
		return nil, nil //nolint:nilnil // Having no mail server is not an error.
	}
	if _, err := address.ParseAddress(c.From); err != nil {
		return nil, errors.New("--smtp-from must be the email address that notes come from")
	}
	trust := &tls.Config{ServerName: c.Host, MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		certificates, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--smtp-ca-file: %w", err)
		}
		if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, errors.New("--smtp-ca-file holds no PEM certificate")
		}
	}
	options := []mail.Option{mail.WithTLSConfig(trust), mail.WithTimeout(sendTimeout), mail.WithPort(mail.DefaultPortTLS)}
	switch c.TLS {
	case "implicit":
		options = append(options, mail.WithSSL(), mail.WithPort(mail.DefaultPortSSL))
	case "none":
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if c.Port != 0 {
		options = append(options, mail.WithPort(c.Port))
	}
	if c.Username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(c.Username), mail.WithPassword(c.Password))
	}
	if _, err := mail.NewClient(c.Host, options...); err != nil {
		return nil, fmt.Errorf("the mail server's settings: %w", err)
	}
	return &Mailer{host: c.Host, from: c.From, options: options}, nil
}

var (
	textMail = text.Must(text.New("text").Parse(`{{.Title}}
{{with .Text}}
{{.}}
{{end}}
{{range .Facts}}{{.Label}}: {{.Value}}
{{end}}{{range .Listed}}{{.Text}}
  {{.URL}}
{{end}}
{{.Open.Text}}: {{.Open.URL}}
`))
	htmlMail = html.Must(html.New("html").Parse(`<!doctype html>
<html lang="en"><body style="font: 15px/1.5 system-ui, sans-serif; max-width: 36em">
<h1 style="font-size: 18px">{{.Title}}</h1>
{{with .Text}}<p>{{.}}</p>{{end}}
{{with .Facts}}<table>{{range .}}<tr><th scope="row" style="text-align: left; padding-right: 1em">{{.Label}}</th><td>{{.Value}}</td></tr>{{end}}</table>{{end}}
{{with .Listed}}<ul>{{range .}}<li><a href="{{.URL}}">{{.Text}}</a></li>{{end}}</ul>{{end}}
<p><a href="{{.Open.URL}}" style="display: inline-block; padding: 8px 16px; border-radius: 6px; background: #1d4ed8; color: #fff; text-decoration: none">{{.Open.Text}}</a></p>
</body></html>
`))
)

func (m *Mailer) send(ctx context.Context, to string, n *note) *failure {
	return m.write(ctx, to, n.id, n.wording())
}

func (m *Mailer) write(ctx context.Context, to, messageID string, w *wording) *failure {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.Subject(w.Title)
	message.SetMessageIDWithValue(messageID + "@holdpoint")
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	client, err := mail.NewClient(m.host, m.options...)
	if errors.Join(err, message.From(m.from), message.To(to),
		message.SetBodyTextTemplate(textMail, w), message.AddAlternativeHTMLTemplate(htmlMail, w)) != nil {
		return &failure{cause: "no mail can be written to that address", final: true}
	}
	err = client.DialAndSendWithContext(ctx, message)
	if err == nil || message.IsDelivered() {
		return nil
	}
	return mailFailure(err)
}

// mailFailure keeps the server's reply code and none of its words.
func mailFailure(err error) *failure {
	if refused, ok := errors.AsType[*mail.SendError](err); ok && refused.ErrorCode() != 0 {
		return &failure{
			cause: fmt.Sprintf("the mail server refused the message with code %d", refused.ErrorCode()),
			final: refused.Reason == mail.ErrSMTPRcptTo && !refused.IsTemp(),
		}
	}
	if refused, ok := errors.AsType[*textproto.Error](err); ok {
		return &failure{cause: fmt.Sprintf("the mail server refused the connection or the sign-in with code %d", refused.Code)}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &failure{cause: "the mail server's certificate is not trusted"}
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return &failure{cause: "the mail server could not be reached, or did not answer in time"}
	}
	return &failure{cause: "the mail server does not offer the TLS or the sign-in that is configured"}
}
