package promql

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAShortJobDoesNotWaitForLongOnesToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &Engine{cores: make(chan struct{}, 2)}
		ctx, stop := context.WithCancel(t.Context())
		endless := make(chan error)
		go func() {
			endless <- engine.inParallel(ctx, 2, func(t *turn) func(int) error {
				return func(int) (err error) {
					for ; err == nil; err = t.keep(ctx) {
						time.Sleep(turnLength / 10)
					}
					return err
				}
			})
		}()
		synctest.Wait()

		hurried, cancel := context.WithTimeout(ctx, 3*turnLength)
		defer cancel()
		require.NoError(t, engine.inParallel(hurried, 1000, func(*turn) func(int) error { return func(int) error { return nil } }))
		stop()
		require.ErrorIs(t, <-endless, context.Canceled)
		require.Empty(t, engine.cores)
	})
}
