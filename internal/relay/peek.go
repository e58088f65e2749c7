package relay

import (
	"errors"
	"net"
	"syscall"
)

// socketState is what the far end of a connection has done since it was last read.
type socketState int

const (
	quiet socketState = iota
	readable
	closed
)

// peek neither waits nor consumes anything.
func peek(conn net.Conn) socketState {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return quiet
	}
	state := closed
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // It fails only on a closed connection.
			length, err := peekSocket(fd)
			if errors.Is(err, syscall.EAGAIN) {
				state = quiet
			} else if length > 0 {
				state = readable
			}
		})
	}
	return state
}
