//go:build !linux

package relay

import (
	"io"
	"net"
	"syscall"
)

func streamOf(conn net.Conn) io.ReadWriter { return conn }

// peekSocket returns how many bytes are waiting, up to one.
func peekSocket(fd uintptr) (int, error) {
	length, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	return length, err
}
