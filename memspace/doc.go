// Package memspace says where an array's memory lives, and copies, packs,
// permutes and reduces it there.
//
// A [Buffer] is a run of numbers in a [Space]. It has no shape of its own: a
// call takes the shape, row-major, whose cells the buffer must hold exactly.
// Code that uses only this package's functions on its buffers works in any space.
//
// Every operation takes a [Stream]. With nil it is finished when the call
// returns. With a stream it may only be queued: leave its buffers alone until
// [Stream.Flush] returns. Shapes, boxes and orders are never kept.
//
// A call with wrong arguments changes no memory. Its error matches
// engine.ErrOutOfRange if a box does not fit its shape, and else engine.ErrInvalid.
package memspace
