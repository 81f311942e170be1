"""Gemini generateContent."""

from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, user_texts

PATHS = (":generateContent", ":streamGenerateContent")


def prompts(body):
    return user_texts(body["contents"], "parts")


def reply(number, model, text, calls):
    parts = [{"functionCall": {"name": call.tool, "args": call.arguments}} for call in calls] or [{"text": text}]
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    whole = {
        "responseId": f"response-{number}",
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage | {"totalTokenCount": sum(usage.values())},
    }
    return whole, [whole]
