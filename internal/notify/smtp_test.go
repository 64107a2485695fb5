package notify

import (
	"bytes"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/textproto"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serveSMTP returns the address of a mail server that hangs up, with no goodbye, after one letter.
func (r *receiver) serveSMTP(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.takeLetter(t, textproto.NewConn(conn))
		}
	}()
	return listener.Addr().String()
}

func (r *receiver) takeLetter(t *testing.T, conn *textproto.Conn) {
	t.Helper()
	defer conn.Close()
	for answer := "220 ready"; conn.PrintfLine("%s", answer) == nil && answer != "354 go on"; {
		line, _ := conn.ReadLine()
		verb, _, _ := strings.Cut(line, " ")
		if answer = map[string]string{"EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 welcome", "DATA": "354 go on"}[verb]; answer == "" {
			answer = "250 ok"
		}
	}
	raw, err := conn.ReadDotBytes()
	if err != nil {
		return
	}
	for line := range bytes.Lines(raw) {
		assert.LessOrEqual(t, len(line), 998)
	}
	letter, err := mail.ReadMessage(bytes.NewReader(raw))
	if !assert.NoError(t, err) {
		return
	}
	assert.Empty(t, letter.Header.Get("Bcc"))
	assert.Contains(t, letter.Header.Get("Content-Type"), "text/plain")
	subject, _ := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	body, _ := io.ReadAll(quotedprintable.NewReader(letter.Body))
	answer := r.take(received{id: letter.Header.Get("Message-ID"), text: subject + "\n" + string(body)})
	_ = conn.PrintfLine("%s %s", map[mood]string{accepting: "250", troubled: "451", refusing: "550", silent: "421"}[answer], token)
}
