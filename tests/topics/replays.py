from streamer.topics.monitor import TopicMonitor
from tests.support.stories import in_order


def replay(tracer, *parts, settings=None):
    tracer.process(in_order(*parts))
    return TopicMonitor(tracer.store, settings).finish()


def only(kind, events):
    return [event for event in events if event.event == kind]
