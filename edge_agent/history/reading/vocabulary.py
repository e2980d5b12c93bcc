"""The words that headers are made of, in English, Chinese, German, French and Spanish.

Each entry is a phrase without case, accents, spaces or punctuation: `pm25` matches `PM2.5` and `pm_2_5`.
"""

from typing import NamedTuple

from edge_agent.core.quantities import FACTORS, QUANTITIES

NAMES = {
    "temperature_c": """temperature temp tmp atmp tair tdb ta drybulb dbt temperatur temperatura
        temperatuur temprature temperture tempature teplota lampotila
        温度 溫度 气温 室温""",
    "humidity_pct": """humidity humid humi hum rh rhum 湿度 濕度 feuchte feuchtigkeit
        rf humidite hygrometrie humedad humedadr humidty umidita umidade vochtigheid luchtvochtigheid
        vlhkost kosteus wilgotnosc luftfuktighet""",
    "air_speed_ms": """airspeed airvelocity velocity vel vr 风速 空气流速 luftgeschwindigkeit vitessedelair
        vitessedair vitesseair velocidaddelaire velocidadaire""",
    "radiant_c": """radiant radianttemperature radianttemp mrt tr tmrt 辐射温度 strahlungstemperatur
        temperatureradiante temperaturaradiante""",
    "globe_c": """globe globetemperature globetemp tg tglobe 黑球温度 globetemperatur temperaturedeglobe
        temperatureglobe temperaturadeglobo""",
    "met": "met metabolicrate 代谢率",
    "clo": "clo clothing 服装热阻",
    "illuminance_lx": """illuminance illum illumination light lightlevel lightintensity brightness
        luminosity 照度 光照 光照度 光照强度 beleuchtungsstarke beleuchtungsstaerke beleuchtung helligkeit
        ldr photoresistor photocell licht eclairement luminosite lumiere iluminancia iluminacion
        luminosidad luz luminosidade luminosita illuminamento verlichting""",
    "cri": "cri ra colourrendering colorrendering 显色指数 farbwiedergabe farbwiedergabeindex irc",
    "cct_k": """cct colourtemperature colortemperature colourtemp colortemp 色温 farbtemperatur
        temperaturedecouleur temperaturadecolor""",
    "sound_dba": """sound soundlevel soundpressure noise spl spla laeq leq laf las
        loudness 噪声 噪音 声级 騒音
        larm laerm larmpegel schall lautstarke schallpegel schalldruckpegel gerauschpegel bruit niveausonore
        ruido sonido nivelsonoro rumore geluid geluidsniveau buller halas hluk""",
    "co2_ppm": """co2 c02 rco2 carbondioxide 二氧化碳 kohlendioxid kohlenstoffdioxid dioxydedecarbone
        dioxidodecarbono anidridecarbonica koldioxid 二酸化炭素
        eco2 co2eq co2e co2equivalent equivalentco2 estimatedco2""",
    "hcho_ugm3": "hcho ch2o formaldehyde formaldehyd formaldehido 甲醛",
    "tvoc_ugm3": """tvoc tvocs voc vocs etvoc bvoc volatileorganiccompound volatileorganiccompounds
        挥发性有机物 挥发性有机化合物 cov covt tcov""",
    "nox_ugm3": """nox no2 nitrogendioxide nitrogenoxides 氮氧化物 二氧化氮 stickstoffdioxid stickoxide
        dioxydedazote dioxidodenitrogeno""",
    "pm25_ugm3": "pm25 pm2p5 pm02 particulatematter25 细颗粒物 particulesfines",
    "pm10_ugm3": "pm10 pm100 pm10p0 particulatematter10 可吸入颗粒物",
    "co_ppm": """co carbonmonoxide 一氧化碳 kohlenmonoxid kohlenstoffmonoxid monoxydedecarbone
        monoxidodecarbono""",
    "o3_ugm3": "o3 ozone ozon ozono 臭氧",
    "radon_bqm3": "radon radonshortterm radonsta rn222 氡",
    "voc_index": "vocindex vocidx tvocindex etvocindex vocsindex voc指数 indicecov indicedecov",
    "nox_index": "noxindex nox指数 indicenox",
    "occupied": """occupied occupancy occupants presence people peoplecount personcount occupancycount
        occupantcount occupancystatus persons headcount 有人 人数 belegung anwesenheit personen occupation
        ocupacion presencia personas occupantpresence
        motion pir movement bewegung mouvement movimiento 人体感应""",
    "sound_floor_dba": "soundfloor",
}

GRADED_ALONE = {*FACTORS, "temperature_c", "voc_index"} - {"air_speed_ms"}

COMMON = {"illuminance_lx", "sound_dba", "co2_ppm", "pm25_ugm3", "tvoc_ugm3"}
RARE = {"hcho_ugm3", "nox_ugm3", "co_ppm", "o3_ugm3", "radon_bqm3"}
"""A column that is wholly unknown may be any that no other gives: a rare one, if all others are there."""

OTHER_THINGS = """id no nr number index idx row entry seq serial version firmware fw code flags mode state
    unnamed day week month year hour minute seconds ms millis elapsed interval duration age
    lat lon lng latitude longitude altitude elevation height distance floor area volume position angle
    rain rainfall precipitation precipitacion niederschlag pluie solar radiation irradiance cloud baro press
    current amps volt volts vbat vcc watts kwh load speed rpm fan pump valve damper door window wifi heap
    memory steps price cost"""
"""An unknown header with one of these words is no reading. Beside a quantity, they may name a room."""

MOTION = {"motion", "pir", "movement", "bewegung", "mouvement", "movimiento", "人体感应"}
"""A detector that misses people who keep still, so its `occupied` is an estimate."""

SYMBOLS = {"ta", "tr", "tg", "vr", "ra", "rf", "las", "laf", "met", "clo", "vel", "cov", "irc", "luz", "co"}
SYMBOLS |= MOTION
"""Short enough to be part of something else, so any other name in the header comes first."""

EQUIVALENT = {"laeq", "leq"}
PERIOD = r"""(?i)(?<=eq)[ ,_(]*(?:dt|(\d+) ?(ms|s|sec|m|min|h|hr|["']))(?![^\W_])"""
"""Of an equivalent level. Beside a short interval's, a plain one runs from the start."""
SECONDS = {"ms": 0.001, "s": 1, "sec": 1, '"': 1, "m": 60, "min": 60, "'": 60, "h": 3600, "hr": 3600}
GLIDING = ('"', "'")
"""`LAeq5"` is of a row's last seconds, and not of its interval."""
WEIGHTING = r"(?i)weighting|^(?:freq\w*\W?)?weight$|bewertung|pond[eé]ra[ct]i|计权"
"""The header of a sound meter's column that says A, C or Z."""
WEIGHTING_ABOVE = r"(?im)^\W*(?:freq\w*\W*)?weighting\W+(?:db\W?)?([cz])\b"
"""The same, in a title row."""
A_LEVEL = "(?<![A-Z])LA(?:[eE][qQ]|[FS])"
NOT_A = r"(?i)^\W*(?:db)?\W?(?:[bcz]|lin|linear|flat|none|unweighted)\b"
OCTAVES = {"250", "500", "1000"}
"""Where sound columns are numbered so, the numbers are bands and not rooms."""

ESTIMATES = {"eco2", "co2eq", "co2e", "co2equivalent", "equivalentco2", "estimatedco2"}
"""A metal-oxide sensor infers these from other gases."""

UNITS = {
    "°C": "c degc degreec degreesc celsius centigrade gradc 摄氏度 摄氏",
    "°F": "f degf degreef degreesf fahrenheit 华氏度 华氏",
    "K": "k kelvin",
    "%": "% pct percent percentage prozent",
    "m/s": "ms mps",
    "cm/s": "cms",
    "fpm": "fpm ftmin",
    "ft/s": "fts",
    "km/h": "kmh kph",
    "mph": "mph",
    "lx": "lx lux 勒克斯",
    "klx": "klx klux",
    "fc": "fc ftc footcandle footcandles lumft2 lmft2 lumensft2",
    "dBA": "dba db decibel decibels 分贝",
    "ppm": "ppm ppmv partspermillion",
    "ppb": "ppb ppbv partsperbillion",
    "µg/m³": "ugm3 ugperm3 mcgm3 microgramsm3 microgramspercubicmeter 微克立方米",
    "mg/m³": "mgm3 mgperm3 milligramspercubicmeter 毫克立方米",
    "Bq/m³": "bqm3",
    "pCi/L": "pcil",
    "g/m³": "gm3",
    "g/kg": "gkg kgkg grlb",
    "W/m²": "wm2",
    "cd/m²": "cdm2",
    "dBC": "dbc",
    "dBZ": "dbz dblin",
    "dBFS": "dbfs",
    "particles": "perl pcs 01l dl cm3 ft3",
    "mV": "mv",
    "lm": "lm lumen lumens",
    "µmol": "umol",
    "hPa": "pa hpa kpa mbar inhg mmhg",
}

NAME_OF_UNIT = {
    **dict.fromkeys(("°C", "°F"), "temperature_c"),
    **dict.fromkeys(("lx", "klx", "fc"), "illuminance_lx"),
    "dBA": "sound_dba",
    "m/s": "air_speed_ms",
    **dict.fromkeys(("Bq/m³", "pCi/L"), "radon_bqm3"),
}
"""Units that say what was measured, for a header such as `Lux` or `T (°C)`."""

HINT_OF_UNIT = {"ppm": "co2_ppm", "µg/m³": "pm25_ugm3", "ppb": "tvoc_ugm3"}
"""What an unknown word in such a unit may well be."""
DUST = {"dust", "pm", "particles", "particulates", "feinstaub", "粉尘"}
"""Perhaps PM2.5."""

SPELLINGS = {
    r"pm ?1[._,p]0(?!\d)": "pm1",
    r"(?<=[015]) ?[mµμu]m[ _]weight": "",
    r"(?<![a-z])pm(?=in|out)": "pm ",
    r"(?<=sds_)p1$|(?<=sds011_)p1$": "pm10",
    r"(?<=sds_)p2$|(?<=sds011_)p2$": "pm25",
    r"temp[a-z]*[ _]from[ _]hum[a-z]*": "raw temp",
    r"co2(?=\d)": "co2 ",
    r"(?<![^\W_])r\.(?= ?(?:$|[(\[%]|hum|feu|luftf))": "rel ",
    r"lighting(?=.*(?:sensor|level))": "light",
    r"(?<![a-z])oa[-_. ]?t(?![a-z])": "oa temp",
    r"[(\[]k?wh?[)\]]|_kwh?$": " power",
    r"(?<![a-z])[cz][- _]?weight\w*|(?<=spl|leq)[ _(\[]+[cz](?=$|[)\]]| ?[(\[])": " unweighted",
    r"^kelvin$": "cct",
    r"(?<!\d)0 ?(?:-|–|\.\.) ?(?:255|102[34]|409[56])(?!\d)": " adc",
    r"^mh[-_ ]?z\d+\w?$|^\W*ppm\W*$": "gas ppm",
}
"""Put right before a header is split: without its point, `PM1.0` would be `PM10`."""

NOTATIONS = {
    r"l(?:[cz][fsi]?(?:eq|max|min|pk(?:max)?|peak|e)|[cz][fs]|c-a)": "sound unweighted",
    r"la?[fsi]?(max|min|peak)": r"sound \1",
    r"la?[fs]?[15]0(?![\d.])": "sound peak",
    r"la(?:ieq|ft\d(?:eq)?|pk(?:max)?|[fs][\d.]+%?)|la?9[059]|ltm\d|(?-i:LAE|T?LAV)": "sound statistic",
    r"(la?eq)[ ,_]*total": r"\1 overall",
    r"1/[13](?= ?l[acz])": "octave",
    r"(?:pm[ _][cm]|mc)[ _](?=\d)": "pm",
    r"(?:pm[ _]n|nc)[ _](?=\d)": "count pm",
}
"""Sound meters' levels, and dust by mass or by number. Beside another quantity, as in `L10 CO2`, a room."""

ALSO_NAMES = "core energy power board printer phone signal battery pool water body boiler roof ground kiln"
"""`Battery temperature` is a device's, but `Battery room CO2` and `Energy centre noise` are a room's."""

OUTSIDE = """outdoor outdoors outside oa oat weather garden garten jardin yard balcony terrace patio 室外 户外
    aussen auss draussen balkon exterieur exterieure exterior dehors afuera"""
OUTSIDE_IF_ALONE = {"out", "ext"}
"""`T_out` is the outdoors, but `AHU 2 temp out` is not."""

STAND_INS = """max maximum peak highest high daily 24h 24hr 24hour
    最高 最大 maxima maximale maxi min minimum lowest low operative
    return extract exhaust abluft reprise retorno 回风"""
"""Not the room's reading where a better column gives that. Where none does, the user is asked."""

UNGRADABLE = {"aqi", "index", "score", "rating", "quality", "status", "rate", "adc", "voltage", "ticks"}
UNGRADABLE |= {"unweighted", "hz", "khz", "octave", "histogram", "statistic", "overall", "cumulative"}
"""`PM2.5 AQI` cannot be graded, but shows that the room's PM2.5 is measured."""

ROOM_WORDS = "room wing block studio shop tunnel centre center suite ward house raum zimmer salle sala"
"""After a word that means "leave out", one of these or of `PLACES` makes a name of it: `Supply room`."""
NAME_STARTS = {"high", "low", "sa", "ea", "sp"}
PLANT = r"(?i)(?<![a-z])(?:ahu|vav|fcu|rtu|hvac|[eh]rv|mvhr|air)(?![a-z])"
"""Beside these, `SA` is surely supply air."""

NOT_READINGS = {
    "not measured in the room": OUTSIDE
    + """ out ext external forecast roof floortemperature floortemp sa ea wind ground kiln supply return
        exhaust extract discharge duct inlet outlet intake mixed coil flow 送风 回风 新风 排风 zuluft
        abluft vorlauf rucklauf soufflage reprise impulsion retorno water soil pool aquarium tank boiler
        radiator pipe fridge freezer refrigerator oven surface skin body 水 土壤 wasser eau agua""",
    "a setting": """setpoint set sp stpt target desired threshold limit alarm alert offset calibration
        baseline 设定 设置 目标 阈值 报警 soll sollwert grenzwert consigne cible seuil consigna objetivo
        umbral""",
    "about the device": """battery batt bat cpu processor esp32 disk printer phone gpu soc chip board pcb
        core mcu rtc devicetemperature heater voltage signal rssi snr linkquality uptime status error flag
        quality accuracy adc resistance ticks power energy 电池 电量 状态 batterie akku bateria""",
    "derived from other readings": """dew dewpoint dewpt dpt dp td tdp frost wetbulb wb wbgt heatindex humidex
        windchill feels feelslike apparent perceived operative absolute abs ratio specific vpd index aqi
        score rating grade belief pmv ppd annoyance delta diff difference change trend rate std stddev sd
        variance 露点 湿球 体感 绝对 指数 taupunkt gefuhlte rosee ressentie absolue indice rocio
        sensacion absoluta""",
    "a statistic, not the level at the time": """min max minimum maximum peak high low highest lowest
        running overall slope longterm lta prev previous histogram statistic cumulative daily 24h 24hr
        24hour 最高 最低 最大 最小 maxima minima maximale minimale maxi mini""",
    "not the A-weighted level of the whole spectrum": "unweighted hz khz octave",
    "not graded": """pressure pm1 pm01 pm4 pm03 pm05 so2 uv uvi ir infrared
        count counts numberconcentration nh3 ammonia ch4 methane lpg h2s o2 ethanol benzene emission
        emissions 气压 luftdruck pression presion""",
}

PREFERRED = """indoor indoors inside in room zone space 室内 innen raum zimmer interieur interieure interior
    weatherstationindoor corrected calibrated compensated"""
SECOND_BEST = "raw uncorrected uncompensated cf1 standard internal"

FILLERS = """sensor sensors binary air ambient relative rel level value reading concentration conc mean
    avg average median current measured total mass atm of the deg degrees intensity realtime 1min 5min
    10min 2min 20min 60min fast slow lin env 15min 30min 水平 相对 空气 环境 浓度 濃度 平均 值 总 度
    luft wert konzentration gehalt mittelwert de du d la taux niveau ambiante moyenne
    del relativa nivel concentracion ambiente"""

HARMLESS = """airquality highschool highstreet channel probe kanal noname gardenroom gardenoffice poolroom
    boilerroom printerroom phoneroom phonebooth corezone
    groundfloor firstfloor secondfloor thirdfloor topfloor upperfloor lowerfloor"""
"""Parts of a device's or a building's name, whatever their single words mean."""

PROBE = r"(?:(?:[a-z]|ch|channel|probe|kanal) ?)?(?:\d\d?|[a-z])|ch|channel|probe"
MODEL = r"""(?ix) (?<![^\W_]) (?:
    (?: scd|shtc?|bm[ep]|dht|aht|sgp|ccs|sps|pms|sds|htu|hdc|tsl|veml|mq|mh\ ?z ) (?:\ ?\d\w*)?
    | (?= (?:sen|ltr)\ ?[356]\d | (?:ens|tmp|stcc?)\ ?[134]\d\d | (?:si\ ?70|am\ ?23|ds\ ?18|bh\ ?17|mcp\ ?98)
        | (?:dps\ ?3|lps\ ?2|hts\ ?2)\d ) [a-z]+\ ?\d\w*
    | esp (?!\ ?\d) ) (?![^\W_])"""
"""Of a sensor. The rest of its label is the device or the room that it is in."""
CHANNEL = r"(?i)(?:(?<=atm)|(?<=alt)|(?<=cf.1))[_ ]([ab])(?=$| ?[(\[])"
"""One of a particle counter's two lasers. They sample the same air, even where they disagree."""
GASES = {"co2_ppm", "tvoc_ugm3", *RARE}
BESIDE_GAS = {
    **dict.fromkeys(("t", "temp", "temperature"), "temperature_c"),
    **dict.fromkeys(("rh", "hum", "humidity"), "humidity_pct"),
}
"""What a gas sensor measures as well, for its own correction: `T_O3` beside `O3`."""
WARM_CHIP = r"(?i)esp|mh ?z"
"""A model whose temperature is its own, more than the air's."""
CHIP = r"(?:ens|sen|si|am|ds|bh) ?\d\w*"
ROOM = "(?i)room|zone|space|raum|zimmer|室"
"""Labels that may be of probes in one room: a short number or a sensor's model, unless it is a room's."""

PLACES = """boardroom bedroom living livingroom lounge kitchen study office bathroom nursery hall hallway
    basement attic garage dining classroom meeting conference lab laboratory library lobby upstairs
    downstairs 卧室 主卧 次卧 客厅 厨房 书房 办公室 教室 会议室 schlafzimmer wohnzimmer kinderzimmer
    arbeitszimmer kuche kueche buro buero keller chambre salon sejour cuisine bureau dormitorio cocina
    oficina aula"""

ROLES = {
    "time": """time timestamp datetime date ts epoch unix recorded created createdat lastchanged
        lastupdated utc 时间 時間 日期 时刻 zeit zeitstempel zeitpunkt messzeit uhrzeit datum heure
        horodatage temps fecha hora tiempo""",
    "zone": "timezone tz 时区 zeitzone fuseauhoraire zonahoraria",
    "room": """room location zone space area place 房间 位置 地点 区域 教室 raum zimmer ort standort
        piece salle lieu habitacion sala aula ubicacion""",
    "device": """device sensor node station module monitor logger serial serialnumber sn mac host site name
        deveui transmitter 设备 传感器 测点 监测点 gerat geraet appareil capteur dispositivo""",
    "series": """series entity entityid field measurement measurand parameter metric variable quantity
        type topic key point tag tags item channel property 参数 指标 项目 messgrosse parametre grandeur
        parametro""",
    "value": "value presentvalue state reading val result 值 数值 wert messwert valeur valor",
    "unit": "unit units tempunit uom unitofmeasurement 单位 einheit unite unidad",
    "estimated": "estimated",
    "vote": """vote votes thermalvote thermalsensation thermalsensationvote sensationvote tsv
        热感觉 热感觉投票""",
    "voter": "voter subject participant respondent occupant",
    "year": "year yyyy 年 jahr annee ano",
    "month": "month 月 monat mois mes",
    "day": "day 日 jour dia",
    "hour": "hour 时 stunde",
    "minute": "minute 分 minuto",
}
"""Columns that hold no reading, but say when, where or what."""

ROLE_FILLERS = "id name no number label nr 名称 编号 号 nom nombre de du del la"

HOME_ASSISTANT_CONTROLS = ("climate.", "weather.", "light.", "switch.", "number.", "input_number.", "fan.")

USUAL: dict[str, dict[str, tuple[float, float]]] = {
    "temperature_c": {"°C": (-40, 45), "°F": (55, 115), "K": (250, 330)},
    "humidity_pct": {"fraction": (0.01, 1), "%": (0, 100)},
    "air_speed_ms": {"m/s": (0, 2)},
    "sound_dba": {"dBA": (15, 130)},
    "co2_ppm": {"ppm": (100, 100_000)},
    "pm25_ugm3": {"µg/m³": (0.09, 10_000)},
    "pm10_ugm3": {"µg/m³": (0.09, 10_000)},
    "co_ppm": {"ppm": (0, 50)},
    "o3_ugm3": {},
    "radon_bqm3": {},
    "hcho_ugm3": {},
    "tvoc_ugm3": {},
    "nox_ugm3": {},
}
"""Where a header gives no unit: the median that only one unit explains. Nothing settles a trace gas."""
USUAL["radiant_c"] = USUAL["globe_c"] = USUAL["temperature_c"]

POSSIBLE: dict[str, dict[str, tuple[float, float]]] = {
    "temperature_c": {"°F": (32, 140), "°C": (-50, 60), "K": (250, 330)},
    "humidity_pct": {"%": (0, 100)},
    "air_speed_ms": {"fpm": (0, 400), "cm/s": (0, 200), "m/s": (0, 10)},
    "sound_dba": {"dBA": (10, 140)},
    "co2_ppm": {"ppm": (100, 100_000), "%": (0.03, 5)},
    "pm25_ugm3": {"µg/m³": (0.05, 10_000), "mg/m³": (0, 0.09)},
    "hcho_ugm3": {"mg/m³": (0, 1), "ppm": (0, 1), "ppb": (1, 5000), "µg/m³": (1, 5000)},
    "tvoc_ugm3": {"ppb": (5, 65_000), "µg/m³": (5, 65_000), "ppm": (0, 10), "mg/m³": (0, 10)},
    "nox_ugm3": {"ppb": (0.5, 5000), "µg/m³": (0.5, 5000), "ppm": (0, 2)},
    "o3_ugm3": {"ppb": (0.5, 1000), "µg/m³": (0.5, 2000), "ppm": (0, 0.5)},
    "co_ppm": {"ppm": (0, 100), "ppb": (50, 100_000), "mg/m³": (0, 100), "µg/m³": (50, 100_000)},
    "radon_bqm3": {"Bq/m³": (8, 100_000), "pCi/L": (0, 100)},
}
"""The units to offer, the likeliest first, and the medians for which each is worth offering."""
POSSIBLE["radiant_c"] = POSSIBLE["globe_c"] = POSSIBLE["temperature_c"]
POSSIBLE["pm10_ugm3"] = POSSIBLE["pm25_ugm3"]

INDEXES = {"tvoc_ugm3": "voc_index", "nox_ugm3": "nox_index"}
INDEXING_CHIP = r"(?i)(?<![a-z])(?:sen[ _-]?[56]|sgp[ _-]?4)\d"
"""These give VOC and NOx only as indexes."""


class Maker(NamedTuple):
    """What an export leaves unsaid, for a maker whose set of headers gives it away."""

    name: str
    headers: set[str]
    units: dict[str, str]
    estimates: dict[str, str]


MAKERS = (
    Maker(
        "Awair",
        {"score", "temp", "humid", "voc"},
        {"tvoc_ugm3": "ppb"},
        {"illuminance_lx": "Awair's light sensor faces sideways"},
    ),
)

_MONTHS = """jan january januar janv janvier ene enero
    feb february februar fev fevr fevrier febrero
    mar march marz mrz mars marzo
    apr april avr avril abr abril
    may mai mayo
    jun june juni juin junio
    jul july juli juil juillet julio
    aug august aout ago agosto
    sep sept september septembre septiembre
    oct october okt oktober octobre octubre
    nov november novembre noviembre
    dec december dez dezember decembre dic diciembre"""
MONTHS = {name: month for month, names in enumerate(_MONTHS.splitlines(), 1) for name in names.split()}

ZONES = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "MDT", -5: "EST CDT", -4: "EDT", -3: "BRT",
        0: "WET", 1: "CET MEZ BST WEST WAT", 2: "CEST MESZ EET SAST", 3: "EEST MSK EAT", 7: "WIB ICT",
        8: "SGT HKT AWST MYT PHT", 9: "JST KST", 10: "AEST", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
"""Hours ahead of UTC, for the abbreviations that nearly always mean one zone."""
AMBIGUOUS_ZONES = {
    "IST": ("Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"),
    "CST": ("America/Chicago", "Asia/Shanghai"),
    "AST": ("America/Halifax", "Asia/Riyadh"),
}
SUMMER_TIMES = {
    ("CST", "CDT"): "America/Chicago",
    ("AST", "ADT"): "America/Halifax",
    ("IST", "IDT"): "Asia/Jerusalem",
}

_SENSATIONS = (
    "cold 冷",
    "cool 凉",
    "slightlycool 稍凉",
    "neutral 适中",
    "slightlywarm 稍暖",
    "warm 暖",
    "hot 热",
)
VOTES = {word: float(vote) for vote, words in enumerate(_SENSATIONS, -3) for word in words.split()}

BLANKS = {"", "-", "--", "---", "—", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "\\n"}
_PRESENT = "on active true yes y occupied detected present home 是 有 有人 ja wahr oui vrai sí si"
_ABSENT = "off inactive false no n unoccupied vacant clear absent 否 无 无人 nein falsch non faux"
PRESENCE = dict.fromkeys(_PRESENT.split(), 1.0) | dict.fromkeys(_ABSENT.split(), 0.0)


def _require_whole_quantities() -> None:
    """A column of a quantity that has no words, or whose word means "leave out", would pass unread."""
    left_out = {word for words in NOT_READINGS.values() for word in words.split()}
    for name, quantity in QUANTITIES.items():
        if quantity.domain and not NAMES.get(name):
            raise ImportError(f"Give {name} its header words in history/reading/vocabulary.py.")
        if both := left_out.intersection(NAMES.get(name, "").split()):
            raise ImportError(f"{min(both)!r} names {name}, so take it out of NOT_READINGS.")


_require_whole_quantities()
