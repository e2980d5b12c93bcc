"""The words of advice, in English and in Chinese. Each factor's usual fix is in the table of quantities."""

from typing import Literal

Language = Literal["en", "zh"]

# fmt: off
_PAIRS = {
    "space": (" ", ""),
    "comma": (", ", "、"),
    "and": (" and ", "，并"),
    "no data": ("There is nothing to grade.", "暂无可评价的数据。"),
    "all well": ("Nothing needs doing.", "无需处理。"),
    "smoke outside": ("{state}: keep the windows shut.", "{state}：请关好窗户。"),
    "incomplete": ("The grade is incomplete.", "评价不完整。"),
    "missing": ("Check the sensors: no reading of {}.", "请检查传感器：没有{}的读数。"),
    "out of range": ("Check the sensor and its unit: the reading of {} cannot be right.",
                     "请检查传感器及其单位：{}的读数不可信。"),
    "unchanged": ("Check the sensors: no change in {} for too long. It counts again as soon as it moves.",
                  "请检查传感器：{}的读数长时间不变，一有变化即恢复评价。"),
    "warming up": ("Still warming up: {}.", "仍在预热：{}。"),
    "unheard": ("A sensor has not reported yet.", "有传感器尚未上报。"),

    # A sentence is a state and its fix.
    "fault": ("{state}: {fix}.", "{state}：{fix}。"),
    "no fix": ("{state}.", "{state}。"),
    "improve": ("{state}, which is within the usual limit. To do better, {fix}.",
                "{state}，未超出常用限值。如需改善，{fix}。"),
    "stricter": ("{state}, which is excellent by the profile's limits. The chosen model is stricter.",
                 "{state}，按配置的限值属于优。所选模型的评价更严格。"),

    "measured": ("{label} is {about}{value} {unit}", "{label}{about}为 {value} {unit}"),
    "held": ("{label} was last {about}{value} {unit}", "{label}最后一次读数{about}为 {value} {unit}"),
    "about": ("about ", "约"),
    "feels": ("It feels {feeling} at {temperature} °C", "室温 {temperature} °C，体感{feeling}"),
    "felt": ("It last felt {feeling}, at {temperature} °C", "最后测得室温 {temperature} °C，体感{feeling}"),
    "empty": ("Nobody is in, but {temperature} °C would feel {feeling}",
              "现在无人，但室温 {temperature} °C 会让人觉得{feeling}"),
    "cold": ("cold", "很冷"),
    "cool": ("cool", "偏冷"),
    "warm": ("warm", "偏热"),
    "hot": ("hot", "很热"),
    "by pmv": (" (PMV {:+.2f})", "（PMV {:+.2f}）"),
    "by adaptive": (" for this weather", "（按近期天气）"),
    "by votes": (", going by the votes", "（按投票结果）"),
    "by night": (", which disturbs sleep", "，不利于睡眠"),
    "corner": (", enough for mould in cold corners in this weather", "，在这种天气下冷墙角容易发霉"),
    "near corner": (" (more in cold corners)", "（冷墙角更高）"),
    "sultry": (" in very humid air", "，且空气十分潮湿"),
    "draught": (", which is felt as a draught", "，有吹风感"),
    "radon mean": ("Radon has averaged {value} {unit}", "氡的多日平均值为 {value} {unit}"),
    "background": ("Background noise is {value} {unit}", "背景噪声为 {value} {unit}"),
    "hearing": (", enough to harm hearing over hours", "，长时间会损害听力"),
    "busy": (", loud even for a busy room", "，即使有人活动也偏吵"),
    "sleepless": (", too bright for sleep", "，不利于睡眠"),
    "daylight": (", as daylight is", "，多半是日光"),

    # Ways to get fresh air.
    "ventilate": ("ventilate", "通风"),
    "open": ("open a window", "开窗通风"),
    "more": ("ventilate more from day to day", "加强日常通风"),
    "bursts": ("ventilate in short bursts", "短时多次通风"),
    "open briefly": ("open a window in short bursts", "短时多次开窗"),
    "filtered": ("ventilate with filtered or clean outdoor air", "用过滤后的或洁净的室外空气通风"),
    "if drier": ("air the room when it is drier outside,", "在室外较干燥时通风"),
    "smoke": ("keep the windows shut against the particles outside, and bring in filtered air",
              "关窗以隔绝室外颗粒物，改用带过滤的新风"),
    "shut": ("keep the windows shut for now, and turn up any fresh-air supply or let air in from other rooms",
             "暂时关窗，加大新风或与其他房间换气"),

    # Fixes. In Chinese, "please" goes before the first.
    "please": ("{}", "请{}"),
    "before": ("{} before people come", "在有人来之前{}"),
    "heat": ("raise the heating", "调高供暖"),
    "heat safely": ("keep warm without burning fuel", "用不燃烧燃料的方式取暖"),
    "heat or cool less": ("raise the heating or turn any cooling down", "调高供暖或减少制冷"),
    "cool less": ("turn the cooling down", "减少制冷"),
    "dress": ("put on a layer, or turn any cooling down", "添加衣物，或关小制冷（如已开启）"),
    "layer": ("put on a layer", "添加衣物"),
    "dress or heat": ("put on a layer or raise the heating", "添加衣物或调高供暖"),
    "less bedding": ("use light bedding", "换用薄被"),
    "bedding": ("add bedding", "加盖被子"),
    "heat less": ("turn the heating down", "调低供暖"),
    "any heat less": ("turn any heating down", "关小供暖（如已开启）"),
    "cool more": ("turn the cooling up", "加强制冷"),
    "any cool more": ("use any cooling", "开启制冷（如有）"),
    "cool somehow": ("cool the room", "给房间降温"),
    "shade": ("shade any sunny windows", "遮阳"),
    "fan": ("run a fan", "开风扇"),
    "night air": ("air the room when it is cooler outside", "在室外较凉时通风"),
    "keep shut": ("keep the windows shut", "关好窗户"),
    "shut by day": ("keep the windows shut until it is cooler outside", "关窗至室外转凉"),
    "fumes": ("vent gas flames outdoors, and {air} until it is under {}",
              "请排出燃气废气，{air}，降至 {} 以下"),
    "dehumidify": ("dehumidify until it is under {}", "请除湿至 {} 以下"),
    "dry": ("{air} or dehumidify until it is under {}", "请{air}或除湿至 {} 以下"),
    "filter": ("keep the windows shut and filter the air until it is under {}",
               "请关窗并净化空气至 {} 以下"),
    "clear": ("stop the smoke or dust, and {air} until it is under {}",
              "请消除烟尘并{air}，降至 {} 以下"),
    "quieten": ("quieten the source until it is under {}", "请降低声源音量至 {} 以下"),
    "machines": ("look for a fan, a machine or traffic, and quieten it to under {}",
                 "请排查风机、设备或交通噪声，降至 {} 以下"),
    "voices": ("lower voices and volumes, or add soft surfaces, until it is under {}",
               "请降低说话声和音量，或增加吸声材料，降至 {} 以下"),
    "darken": ("switch lights off or draw the curtains until it is under {}",
               "请关灯或拉上窗帘，降至 {} 以下"),
    "blind": ("draw a blind only if it bothers anyone", "如有人不适，可拉上窗帘"),

    "danger co_ppm": (
        "Danger! {state}. Get everyone into fresh air now, and call the emergency services. "
        "This monitor is not a certified CO alarm.",
        "危险！{state}。请所有人立即撤到空气新鲜处，并拨打急救电话。本监测器不是经认证的一氧化碳报警器。"),
    "danger co2_ppm": (
        "Danger! {state}. Let fresh air in now, and leave the room until it has fallen.",
        "危险！{state}。请立即通风，并在浓度下降前离开房间。"),
    "danger heat": (
        "Danger! {state}. Move people somewhere cooler now, give them water, and cool the room.",
        "危险！{state}。请立即将人员转移到凉爽处，补充水分，并给房间降温。"),
    "danger fire": (
        "Danger! {state}. Keep people out, and check now for a fire or a heater that is stuck on.",
        "危险！{state}。请勿入内，并立即排查火情或失控的加热设备。"),
    "danger cold": (
        "Danger! {state}. Move people somewhere warm now, or {fix}.",
        "危险！{state}。请立即将人员转移到温暖处，或{fix}。"),
    "danger frost": (
        "Danger! {state}, too cold for people, and pipes may freeze: {fix} now.",
        "危险！{state}，人员不宜停留，水管可能冻结：请立即{fix}。"),
}
# fmt: on

PHRASES: dict[Language, dict[str, str]] = {
    "en": {key: pair[0] for key, pair in _PAIRS.items()},
    "zh": {key: pair[1] for key, pair in _PAIRS.items()},
}
