package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/holdpoint/holdpoint/workflows"
)

// historyRetention is how long a namespace that Holdpoint creates keeps closed workflows.
const historyRetention = 30 * 24 * time.Hour

// prepareNamespace creates the namespace and the search attributes where they are missing.
func (w *Worker) prepareNamespace(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	service := w.Client.WorkflowService()
	_, err := service.DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: w.Namespace})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		_, err = service.RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
			Namespace: w.Namespace, WorkflowExecutionRetentionPeriod: durationpb.New(historyRetention),
		})
	}
	if err != nil {
		return err
	}
	err = w.addSearchAttributes(ctx)
	w.searchable.Store(err == nil)
	if code := serviceerror.ToStatus(err).Code(); code == codes.PermissionDenied || code == codes.Unimplemented {
		// Temporal Cloud has no operator service. Its operator may have added the attributes there.
		_, err := service.CountWorkflowExecutions(ctx, &workflowservice.CountWorkflowExecutionsRequest{Namespace: w.Namespace, Query: allAttributes()})
		if w.searchable.Store(err == nil); err != nil {
			slog.Warn("the namespace lacks Holdpoint's search attributes, so Temporal UI cannot filter gates by them", "error", err)
		}
		return nil
	}
	return err
}

func (w *Worker) addSearchAttributes(ctx context.Context) error {
	operator := w.Client.OperatorService()
	known, err := operator.ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: w.Namespace})
	if err != nil {
		return err
	}
	missing := map[string]enums.IndexedValueType{}
	for _, attribute := range workflows.Attributes {
		if _, ok := known.GetCustomAttributes()[attribute.GetName()]; !ok {
			missing[attribute.GetName()] = attribute.GetValueType()
		}
	}
	if len(missing) > 0 {
		_, err = operator.AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: w.Namespace, SearchAttributes: missing})
	}
	return err
}

// allAttributes returns a query that only a namespace with every attribute accepts.
func allAttributes() string {
	query := "WorkflowType = '" + workflows.GateType + "'"
	for _, attribute := range workflows.Attributes {
		query += " AND " + attribute.GetName() + " = 'none'"
	}
	return query
}
