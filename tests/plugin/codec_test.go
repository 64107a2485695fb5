package plugin

import (
	"context"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/cluster/inproc"
	"github.com/rouse/rouse/tests/rig"
)

// boundCodec binds each payload to its serialization context, as a cipher with associated data does.
type boundCodec struct{ context string }

func (boundCodec) WithSerializationContext(of converter.SerializationContext) converter.PayloadCodec {
	return boundCodec{fmt.Sprintf("%+v", of)}
}

func (c boundCodec) Encode(payloads []*common.Payload) (encoded []*common.Payload, _ error) {
	for _, payload := range payloads {
		data, err := proto.Marshal(payload)
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, &common.Payload{Metadata: map[string][]byte{"encoding": []byte("bound"), "context": []byte(c.context)}, Data: data})
	}
	return encoded, nil
}

func (c boundCodec) Decode(payloads []*common.Payload) (decoded []*common.Payload, _ error) {
	for _, payload := range payloads {
		if bound := string(payload.GetMetadata()["context"]); bound != c.context {
			return nil, fmt.Errorf("encoded for %s, not for %s", bound, c.context)
		}
		plain := &common.Payload{}
		if err := proto.Unmarshal(payload.GetData(), plain); err != nil {
			return nil, err
		}
		decoded = append(decoded, plain)
	}
	return decoded, nil
}

func TestATerminatedTaskEndsInANoticeWhateverTheCodec(t *testing.T) {
	t.Parallel()
	options := inproc.Options
	options.DataConverter = converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), boundCodec{})
	for name, host := range map[string]rouse.Host{
		"the host names it":      {DataConverter: options.DataConverter, Namespace: options.Namespace},
		"the host leaves it out": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			began := make(chan struct{})
			host.Temporal, host.Functions = inproc.Dial(t, options), map[string]rouse.Function{
				"job": func(ctx context.Context, _ task.Task, _ io.Writer) (string, error) {
					close(began)
					<-ctx.Done()
					return "", ctx.Err()
				},
			}
			h := inproc.New(t, options, host).Run()
			id := h.Send(task.Spec{Title: "Count the rows", Call: &task.Call{Function: "job"}})
			<-began
			require.NoError(t, h.Temporal.TerminateWorkflow(inproc.Context(t), rouse.WorkflowID(id), "", "a slip"))
			rig.Eventually(t, "the notice", func() bool { return len(h.Notices(id)) > 0 })
			told := h.Notices(id)[0]
			require.Equal(t, task.ByTerminate, told.Task.Interrupted)
			if host.DataConverter == nil {
				require.Contains(t, told.Text, "set Host.DataConverter")
				return
			}
			require.Equal(t, "Count the rows", told.Task.Title)
			require.NotEqual(t, h.Done(id).Run, told.Task.FirstRun, "the input of the job's step was read too")
		})
	}
}
