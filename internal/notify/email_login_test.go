package notify

import (
	"encoding/base64"
	"net"
	"net/textproto"
	"testing"

	"github.com/stretchr/testify/require"
)

// Microsoft 365 offers LOGIN and XOAUTH2, and no PLAIN.
func TestEmailLogsInToAServerThatRefusesPlain(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	heard := make(chan []string, 1)
	go func() {
		var lines []string
		defer func() { heard <- lines }()
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		text := textproto.NewConn(conn)
		for _, answer := range []string{"220 ready", "250-hello\r\n250 AUTH LOGIN XOAUTH2", "334 " + encode("Username:"), "334 " + encode("Password:"), "235 welcome"} {
			_ = text.PrintfLine("%s", answer)
			line, _ := text.ReadLine()
			lines = append(lines, line)
		}
	}()
	// The server hangs up after the login, so the letter itself fails.
	require.Error(t, URL("smtp://me:made-up@"+listener.Addr().String()+"/?from=a@example.com&to=b@example.com").Show(t.Context(), hello))
	require.Equal(t, []string{"AUTH LOGIN", encode("me"), encode("made-up")}, (<-heard)[1:4])
}
