package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"net/url"
	"time"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"
	"github.com/wneessen/go-mail"

	"github.com/rouse/rouse/task"
)

const (
	emailBytes = 256 << 10
	// firstFinalCode is where SMTP's permanent failures begin.
	firstFinalCode = 500
)

type mailbox struct{ config *smtp.Config }

func newEmail(address *url.URL) (service, error) {
	var parsed smtp.Service
	if err := parsed.Initialize(address, nil); err != nil {
		return nil, err
	}
	parsed.Config.FixEmailTags()
	box := mailbox{config: parsed.Config}
	_, badAddress := box.letter(Message{})
	_, badServer := box.client(context.Background())
	return box, cmp.Or(badAddress, badServer)
}

func (mailbox) Fits(m Message) bool { return len(m.Body) <= emailBytes }

func (b mailbox) Show(ctx context.Context, m Message) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	letter, badAddress := b.letter(m)
	client, badServer := b.client(ctx)
	if err := cmp.Or(badAddress, badServer); err != nil {
		return task.Permanent(err)
	}
	err := client.DialAndSendWithContext(ctx, letter)
	if letter.IsDelivered() {
		// A failure while saying goodbye must not send it twice.
		return nil
	}
	code := 0
	if refusal, ok := errors.AsType[*mail.SendError](err); ok {
		code = refusal.ErrorCode()
	} else if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		code = refusal.Code
	}
	if err = fmt.Errorf("mail through %s: %w", client.ServerAddr(), cmp.Or(ctx.Err(), err)); code >= firstFinalCode {
		return task.Permanent(err)
	}
	return err
}

func (b mailbox) letter(m Message) (*mail.Msg, error) {
	c := b.config
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.Subject(m.labelled(c.Subject).Title)
	letter.SetMessageIDWithValue(m.ID + "@rouse.invalid")
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, m.Body)
	return letter, cmp.Or(letter.FromFormat(cmp.Or(c.FromName, "Rouse"), c.FromAddress), letter.To(c.ToAddresses...))
}

// client returns a client whose connection closes with ctx, which go-mail heeds only while it dials.
func (b mailbox) client(ctx context.Context) (*mail.Client, error) {
	c := b.config
	secure := &tls.Config{ServerName: c.Host, InsecureSkipVerify: c.SkipTLSVerify}
	implicit := c.Encryption == smtp.EncImplicitTLS || (c.Encryption == smtp.EncAuto && c.Port == smtp.ImplicitTLSPort)
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if implicit {
			return tls.Client(conn, secure), nil
		}
		return conn, nil
	}
	policy := mail.TLSOpportunistic
	switch {
	case implicit:
		policy = mail.NoTLS
	case c.RequireStartTLS || c.Encryption == smtp.EncExplicitTLS:
		policy = mail.TLSMandatory
	case !c.UseStartTLS:
		policy = mail.NoTLS
	}
	options := []mail.Option{
		mail.WithPort(int(c.Port)), mail.WithTLSPolicy(policy), mail.WithTLSConfig(secure), mail.WithDialContextFunc(dial),
		mail.WithUsername(c.Username), mail.WithPassword(c.Password), b.auth(),
		// The channel's own time-out is the one that counts.
		mail.WithTimeout(time.Hour),
	}
	if c.ClientHost != "auto" {
		options = append(options, mail.WithHELO(c.ClientHost))
	}
	return mail.NewClient(c.Host, options...)
}

func (b mailbox) auth() mail.Option {
	switch b.config.Auth {
	case smtp.AuthPlain:
		// This is the default where there is a user name. Microsoft 365 offers only LOGIN for a password.
		return mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin)
	case smtp.AuthCRAMMD5:
		return mail.WithSMTPAuth(mail.SMTPAuthCramMD5)
	case smtp.AuthOAuth2:
		return mail.WithSMTPAuth(mail.SMTPAuthXOAUTH2)
	default:
		return mail.WithSMTPAuth(mail.SMTPAuthNoAuth)
	}
}
