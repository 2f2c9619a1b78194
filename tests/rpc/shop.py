"""A gRPC shop and its client, on grpcio. Each login has its own orders, so it needs no reset.

    shop.py serve FAULT...   prints a port for each server; `none` has no fault
    shop.py visit PORT FILE  prints the secrets that it was issued, and writes a descriptor set
"""

import os
import queue
import random
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2

PASSWORD, WRONG_PASSWORD = "swordfish", "hunter2"
MESSAGES = {
    "Credentials": "string user, string password",
    "Session": "string token, bytes key, string greeting, Timestamp expires",
    "Item": "string sku, uint32 count, double price",
    "Label": "string key, string value",
    "Order": "uint64 id, string reference, Item* items, Label* labels, Timestamp created, "
             "sint32 balance, uint32* sizes, bytes cursor",
    "Query": "uint64 id, string reference, bytes cursor, Timestamp since",
    "Total": "uint32 count, double price",
    "Line": "string text, string ticket"}
METHODS = {
    "Login": "Credentials Session", "CreateOrder": "Order Order", "GetOrder": "Query Order",
    "ListItems": "Query Item*", "AddItems": "Item* Total", "Haggle": "Line* Line*",
    "Watch": "Query Order*"}


def describe():
    files = descriptor_pb2.FileDescriptorSet()
    timestamp_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    file = files.file.add(name="shop.proto", package="shop", syntax="proto3",
                          dependency=[files.file[0].name])
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, words in enumerate(fields.split(", "), 1):
            kind, field_name = words.split()
            field = message.field.add(name=field_name, number=number, label=3 if "*" in kind else 1)
            kind = kind.rstrip("*")
            field.type = getattr(field, f"TYPE_{kind.upper()}", field.TYPE_MESSAGE)
            if field.type == field.TYPE_MESSAGE:
                field.type_name = f".{'shop' if kind in MESSAGES else 'google.protobuf'}.{kind}"
    service = file.service.add(name="Shop")
    for name, types in METHODS.items():
        asked, answered = types.replace("*", "").split()
        service.method.add(name=name, input_type=f".shop.{asked}", output_type=f".shop.{answered}")
    return files


pool = descriptor_pool.DescriptorPool()
for described in describe().file:
    pool.Add(described)
factory = message_factory.MessageFactory(pool)
pb = SimpleNamespace(**{
    name: factory.GetPrototype(pool.FindMessageTypeByName(f"shop.{name}")) for name in MESSAGES})


def signature(method):
    asked, answered = METHODS[method].split()
    arity = "_".join("stream" if "*" in kind else "unary" for kind in (asked, answered))
    return arity, getattr(pb, asked.rstrip("*")), getattr(pb, answered.rstrip("*"))


class Shop:
    def __init__(self, fault):
        self.fault, self.sessions = fault, {}

    def session(self, context):
        metadata = dict(context.invocation_metadata())
        session = self.sessions.get(metadata.get("authorization", "")[len("Bearer "):])
        if not session or metadata.get("shop-key-bin") != session.key:
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "who are you?")
        return session

    def Login(self, request, context):
        if (request.user, request.password) != ("ann", PASSWORD):
            context.abort(grpc.StatusCode.UNAUTHENTICATED, f"'{request.password}' is wrong")
        # Past 127 bytes, a length takes two.
        reply = pb.Session(token=os.urandom(70).hex(), key=b"\xff" + os.urandom(15), greeting="hi")
        reply.expires.GetCurrentTime()
        reply.expires.seconds += 1800 if self.fault == "expiry" else 3600
        self.sessions[reply.token] = SimpleNamespace(key=reply.key, orders={})
        return reply

    def CreateOrder(self, order, context):
        order.id, order.reference = random.randrange(10**11, 10**12), str(uuid.uuid4())
        order.cursor, order.balance = b"\xff" + os.urandom(8), -5
        order.created.GetCurrentTime()
        order.items[1].price = 3.5 if self.fault == "price" else 2.5
        if self.fault == "respelt":
            order.labels.reverse()
            context.set_compression(grpc.Compression.Deflate)
        if self.fault == "order":
            order.items.reverse()
        self.session(context).orders[order.id] = order
        context.set_trailing_metadata([("cost-bin", b"\x08\x02"
                                        if self.fault == "cost" else b"\x08\x01")])
        return order

    def GetOrder(self, query, context):
        order = self.session(context).orders.get(query.id)
        if order is None:
            if self.fault == "respelt":
                context.send_initial_metadata([])
            context.abort(grpc.StatusCode.INTERNAL
                          if self.fault == "status" else grpc.StatusCode.NOT_FOUND,
                          "gone" if self.fault == "message" else "no such order: 100%")
        reference = order.reference if self.fault == "stale" else query.reference
        if (reference, query.cursor, query.since) != (order.reference, order.cursor, order.created):
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "stale")
        return order

    def ListItems(self, query, context):
        items = self.GetOrder(query, context).items
        context.set_compression(grpc.Compression.Gzip)
        yield pb.Item(sku="padding " * 40)
        yield from items[:-1] if self.fault == "short" else items

    def AddItems(self, items, context):
        self.session(context)
        return pb.Total(count=sum(item.count for item in items) + (self.fault == "sum"))

    def Haggle(self, lines, context):
        ticket = ""
        for line in lines:
            if line.ticket != ticket:
                context.abort(grpc.StatusCode.ABORTED, "that is not your ticket")
            ticket = str(uuid.uuid4())
            yield pb.Line(text=line.text if self.fault == "echo" else line.text.upper(),
                          ticket=ticket)

    def Watch(self, query, context):
        context.add_callback((left := threading.Event()).set)
        yield self.GetOrder(query, context)
        left.wait()


def start(fault):
    shop, server = Shop(fault), grpc.server(ThreadPoolExecutor(4))
    handlers = {}
    for method in METHODS.keys() - ({"AddItems"} if fault == "unwritten" else set()):
        arity, asked, answered = signature(method)
        handlers[method] = getattr(grpc, f"{arity}_rpc_method_handler")(
            getattr(shop, method), asked.FromString, answered.SerializeToString)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("shop.Shop", handlers)])
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)
    server.start()
    return server


def fails(code, call, *arguments):
    try:
        call(*arguments)
    except grpc.RpcError as error:
        assert error.code() == code, error
    else:
        raise AssertionError(code)


def visit(channel):
    metadata = []

    def call(method, request, **options):
        arity, asked, answered = signature(method)
        stub = getattr(channel, arity)(f"/shop.Shop/{method}", asked.SerializeToString,
                                       answered.FromString)
        return stub(request, metadata=metadata, timeout=60, **options)

    fails(grpc.StatusCode.UNAUTHENTICATED, call, "Login",
          pb.Credentials(user="ann", password=WRONG_PASSWORD))
    session = call("Login", pb.Credentials(user="ann", password=PASSWORD))
    metadata += [("authorization", f"Bearer {session.token}"), ("shop-key-bin", session.key)]
    print(session.token, session.key.hex())
    order = call("CreateOrder", pb.Order(
        items=[pb.Item(sku="ball", count=2, price=9.75), pb.Item(sku="net", count=1)],
        sizes=[3, 300],
        labels=[pb.Label(key="colour", value="red " * 50),
                pb.Label(key="receipt", value=f"for {session.token}")]),
        compression=grpc.Compression.Gzip)
    query = pb.Query(id=order.id, reference=order.reference, cursor=order.cursor,
                     since=order.created)
    assert call("GetOrder", query) == order
    fails(grpc.StatusCode.NOT_FOUND, call, "GetOrder", pb.Query())
    assert len(list(call("ListItems", query))) == 3
    assert call("AddItems", iter(order.items)).count == 3
    lines = queue.Queue()
    replies, ticket = call("Haggle", iter(lines.get, None)), ""
    for text in ["ten", "twelve", "deal"]:
        lines.put(pb.Line(text=text, ticket=ticket))
        ticket = next(replies).ticket
    lines.put(None)
    assert not list(replies)
    watch = call("Watch", query)
    assert next(watch) == order
    watch.cancel()


if __name__ == "__main__":
    command, *words = sys.argv[1:]
    if command == "serve":
        servers = [start(fault) for fault in words]
        sys.stdin.read()
        os._exit(0)
    else:
        with grpc.insecure_channel(f"127.0.0.1:{words[0]}",
                                   [("grpc.enable_http_proxy", 0)]) as opened:
            visit(opened)
        with open(words[1], "wb") as out:
            out.write(describe().SerializeToString())
