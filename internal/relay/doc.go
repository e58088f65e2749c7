// Package relay passes short HTTP/1.1 reads to a nearby server with less work than net/http spends.
//
// The standard server, proxy and transport hand each request through four more goroutines, which
// takes as long as Prometheus needs for a small query. A [Lane] faces the client and a [Transport]
// the server. Both work in one goroutine, parse and write with net/http, and leave to it all that
// they are not made for.
package relay
