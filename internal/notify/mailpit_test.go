package notify_test

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/notify"
	"github.com/holdpoint/holdpoint/service"
)

// mailpit is a real SMTP server that demands TLS and a password, and takes mail for example.com only.
type mailpit struct {
	t      *testing.T
	config notify.MailConfig
	api    string
}

type letter struct {
	ID, Subject, Text, HTML string
	To, Bcc                 []struct{ Address string }
}

func freeAddress(t *testing.T) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr)
}

// in starts the server with the replica, once the test has its turn.
func (m *mailpit) in(t *testing.T, mode string) func(*service.Options) {
	return func(o *service.Options) {
		program, err := exec.LookPath("mailpit")
		require.NoError(t, err, "the mail tests need Mailpit; .ci/install installs it")
		dir := t.TempDir()
		write := func(name string, data []byte) string {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
			return filepath.Join(dir, name)
		}
		// httptest has a certificate for the loopback address.
		lender := httptest.NewTLSServer(nil)
		lender.Close()
		key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
		require.NoError(t, err)
		certificate := write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))

		smtp, web := freeAddress(t), freeAddress(t)
		args := []string{
			"--smtp", smtp.String(), "--listen", web.String(), "--database", filepath.Join(dir, "mail.db"),
			"--disable-version-check", "--smtp-disable-rdns", "--smtp-allowed-recipients", `@example\.com$`,
		}
		m.config = notify.MailConfig{Host: "127.0.0.1", Port: smtp.Port, TLS: mode, From: "Holdpoint <holdpoint@example.com>"}
		if mode != "none" {
			m.config.CAFile, m.config.Username, m.config.Password = certificate, "holdpoint", "mail-password"
			args = append(args, map[string]string{"starttls": "--smtp-require-starttls", "implicit": "--smtp-require-tls"}[mode],
				"--smtp-auth-file", write("passwords", []byte("holdpoint:mail-password\n")), "--smtp-tls-cert", certificate,
				"--smtp-tls-key", write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
		}
		server := exec.CommandContext(t.Context(), program, args...)
		require.NoError(t, server.Start())
		t.Cleanup(func() { _ = server.Wait() })
		for _, address := range []*net.TCPAddr{smtp, web} {
			eventually(t, func() bool {
				conn, err := net.Dial("tcp", address.String())
				return err == nil && conn.Close() == nil
			})
		}
		m.t, m.api, o.Notifications.SMTP = t, "http://127.0.0.1:"+strconv.Itoa(web.Port)+"/api/v1/", m.config
	}
}

func (m *mailpit) get(path string) []byte {
	m.t.Helper()
	req, err := http.NewRequestWithContext(m.t.Context(), http.MethodGet, m.api+path, nil)
	require.NoError(m.t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(m.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(m.t, err)
	return body
}

// letters returns all mail, newest first, once there is at least so much.
func (m *mailpit) letters(atLeast int) []letter {
	m.t.Helper()
	var list struct {
		Messages []letter `json:"messages"`
	}
	eventually(m.t, func() bool { return json.Unmarshal(m.get("messages"), &list) == nil && len(list.Messages) >= atLeast })
	for i := range list.Messages {
		require.NoError(m.t, json.Unmarshal(m.get("message/"+list.Messages[i].ID), &list.Messages[i]))
	}
	return list.Messages
}
