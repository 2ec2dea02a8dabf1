# Serves worker.js, once it is bundled as worker.bundle.js. On Cloudflare, wrangler's configuration takes this one's place.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [
    (name = "main", worker = .worker),
    # Where the worker's own requests may go: here, only to this machine.
    (name = "internet", network = (allow = ["127.0.0.1/32"])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:3000", http = (), service = "main")],
);

const worker :Workerd.Worker = (
  modules = [(name = "worker.js", esModule = embed "worker.bundle.js")],
  compatibilityDate = "2026-01-01",
  durableObjectNamespaces = [(className = "Kitchen", uniqueKey = "kitchen")],
  durableObjectStorage = (inMemory = void),
  bindings = [(name = "KITCHEN", durableObjectNamespace = "Kitchen")],
);
