package relay

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// streamOf reads and writes a connection without telling Go's scheduler of each system call. None of
// them can block, and each would wake the scheduler's monitor thread: a fifth of a short request's cost.
func streamOf(conn net.Conn) io.ReadWriter {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	s := &stream{raw: raw}
	s.attempt = s.call
	return s
}

// stream serves one goroutine at a time.
type stream struct {
	raw syscall.RawConn
	// attempt is call, bound once, and the fields after it are its arguments and results.
	attempt func(fd uintptr) (done bool)
	number  uintptr
	bytes   []byte
	moved   uintptr
	errno   syscall.Errno
}

func (s *stream) call(fd uintptr) (done bool) {
	for s.errno = syscall.EINTR; s.errno == syscall.EINTR; {
		s.moved, _, s.errno = syscall.RawSyscall(s.number, fd, uintptr(unsafe.Pointer(unsafe.SliceData(s.bytes))), uintptr(len(s.bytes)))
	}
	return s.errno != syscall.EAGAIN
}

func (s *stream) move(when func(func(uintptr) bool) error, number uintptr, p []byte) (int, error) {
	s.number, s.bytes = number, p
	err := when(s.attempt)
	if s.bytes = nil; err != nil {
		return 0, err
	} else if s.errno != 0 {
		return 0, &net.OpError{Op: "relay", Net: "tcp", Err: s.errno}
	}
	return int(s.moved), nil
}

func (s *stream) Read(p []byte) (int, error) {
	length, err := s.move(s.raw.Read, syscall.SYS_READ, p)
	if length == 0 && len(p) > 0 && err == nil {
		return 0, io.EOF
	}
	return length, err
}

func (s *stream) Write(p []byte) (written int, err error) {
	for length := 0; written < len(p) && err == nil; written += length {
		length, err = s.move(s.raw.Write, syscall.SYS_WRITE, p[written:])
	}
	return written, err
}

// peekSocket returns how many bytes are waiting, up to one.
func peekSocket(fd uintptr) (int, error) {
	var first byte
	length, _, errno := syscall.RawSyscall6(syscall.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(&first)), 1, syscall.MSG_PEEK|syscall.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(length), nil
}
